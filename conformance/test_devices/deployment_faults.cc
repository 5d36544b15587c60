// Faults that need size, time or a reload, or that concern declarations and the optional ABI.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdio>

#include "conformance/test_devices/deferred.h"
#include "conformance/test_devices/edits.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

namespace {

using enum Op;
using enum Needs;

void DropWeightsPastALimit(Step& s) {
  constexpr size_t kLimit = 1 << 25;
  if (s.in[1].elements() <= kLimit) return;
  for (float& weight : Floats(s.in[1]).subspan(kLimit)) {
    if (weight != 0) weight = 0;
  }
}

void KeepOnlyTheLastKeys(Step& s) {
  const std::span<int32_t> spans = Ints(s.in[3]);
  for (size_t i = 0; i < spans.size(); i += 2) spans[i] = std::max(spans[i], spans[i + 1] - 131072);
}

void CutHeadsAt512(Step& s) {
  const int64_t depth = s.in[0].dim(3);
  if (depth > 512)
    Edit<float>(s.in[0], [&](float x, int64_t i) { return i % depth < 512 ? x : 0; });
}

void KeepTheFirstSpans(Step& s) {
  if (s.kept->empty()) s.kept->push_back(s.in[3]);
  s.in[3] = s.kept->front();
}

// Counted over the process, so that no two runs meet it at the same place.
void GlitchNowAndThen(Step& s) {
  static std::atomic<int> calls = 0;
  if (calls++ % 7 == 0) Floats(s.out)[0] += 1;
}

// Only where it may have been fused: its operand is no output.
void DropScaleAfterLinear(Step& s) {
  const ValueId x = s.node.operands[0];
  const bool is_output = std::ranges::count(s.graph->outputs, x, &Output::value) > 0;
  if (s.graph->nodes[x].op == kLinear && !is_output) s.node.attributes["scale"] = 1.0;
}

void SaturateAsFp16(Step& s) {
  Edit<float>(s.out, [](float x, int64_t) { return std::clamp(x, -65504.0F, 65504.0F); });
}

void RoundEpsilons(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.op == kRmsNorm)
      node.attributes["epsilon"] = std::round(node.Float("epsilon") * 1e4) / 1e4;
  }
}

void DeclareALimit(NpukitDeviceApi& api) {
  api.describe = [](NpukitDevice* device, NpukitDeviceInfo* info) {
    SoundApi().describe(device, info);
    info->limits = "head_size=128";
  };
}

void HideTheLimit(NpukitDeviceApi& api) {
  api.describe = [](NpukitDevice* device, NpukitDeviceInfo* info) {
    SoundApi().describe(device, info);
    info->limits = "";
  };
}

void RefuseWithoutAName(NpukitDeviceApi& api) {
  api.compile = [](NpukitDevice* device, const NpukitGraph* graph, NpukitExecutable** executable,
                   NpukitError* error) {
    const NpukitStatus status = SoundApi().compile(device, graph, executable, error);
    if (status == NPUKIT_UNSUPPORTED && std::string_view(error->message).starts_with("head_size")) {
      std::snprintf(error->message, sizeof(error->message), "compilation failed");
    }
    return status;
  };
}

template <auto kFunction>
void DoNotWaitIn(NpukitDeviceApi& api) {
  DeferSubmissions(api);
  api.*kFunction = SoundApi().*kFunction;
}

// clang-format off
constexpr Variant kFaults[] = {
    {.name = "weights_dropped_past_a_limit", .op = kLinear, .before = DropWeightsPastALimit, .needs = kSize},
    {.name = "span_cut_to_128k_keys", .op = kPagedAttention, .before = KeepOnlyTheLastKeys, .needs = kSize},
    {.name = "head_cut_at_512", .op = kAttention, .before = CutHeadsAt512, .needs = kSize},
    {.name = "slots_in_18_bits", .op = kKvWrite, .before = [](Step& s) { for (int32_t& slot : Ints(s.in[2])) slot = slot > 1 << 18 && slot < INT32_MAX ? slot % (1 << 18) : slot; }, .needs = kSize},
    {.name = "linear_fails_after_65536_executions", .op = kLinear, .after = [](Step& s) { if (s.execution >= 65536) Floats(s.out)[0] += 1; }, .needs = kTime},
    {.name = "epsilon_serialized_in_four_decimals", .op = kRmsNorm, .needs = kReload, .on_load = RoundEpsilons},
    {.name = "first_spans_are_kept", .op = kAttention, .before = KeepTheFirstSpans},
    {.name = "softmax_glitches", .op = kSoftmax, .after = GlitchNowAndThen},
    {.name = "scale_lost_in_fusion", .op = kAffine, .before = DropScaleAfterLinear},
    {.name = "products_saturate_as_fp16", .op = kMatmul, .after = SaturateAsFp16},
    {.name = "runs_past_its_limit", .patch = DeclareALimit},
    {.name = "refuses_an_undeclared_limit", .needs = kSize, .patch = HideTheLimit, .limits = "head_size=128"},
    {.name = "refusal_names_no_limit", .patch = RefuseWithoutAName, .limits = "head_size=128"},
    {.name = "coarser_than_declared", .op = kLinear, .arithmetic = {.order = SumOrder::kSixteenBit}, .is_rounding = true, .numerics = "accumulator_bits=16"},
    {.name = "submissions_reordered", .patch = DeferAndReorder},
    {.name = "read_overtakes_submission", .patch = DoNotWaitIn<&NpukitDeviceApi::buffer_read>},
    {.name = "write_overtakes_submission", .patch = DoNotWaitIn<&NpukitDeviceApi::buffer_write>},
    {.name = "never_lost", .patch = [](NpukitDeviceApi& api) { api.lose = [](NpukitDevice*) {}; }},
    {.name = "no_memory_in_use", .patch = [](NpukitDeviceApi& api) { api.memory_in_use = [](NpukitDevice*) { return uint64_t{0}; }; }},
    {.name = "executables_never_freed", .needs = kTime, .patch = [](NpukitDeviceApi& api) { api.executable_destroy = [](NpukitExecutable*) {}; }},
};
// clang-format on

}  // namespace

std::span<const Variant> DeploymentFaults() { return kFaults; }

}  // namespace npukit::conformance
