#include "tools/analysis/estimate.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"
#include "tools/analysis/timing_only.h"

namespace npukit {
namespace {

// A sample of one token and one image shows what the model takes. The lengths are checked against
// that first, so that a huge workload is refused before its inputs are allocated.
absl::StatusOr<TensorMap> InputsFor(const Package& package, const Workload& workload) {
  NPUKIT_ASSIGN_OR_RETURN(
      const TensorMap sample,
      ExampleInputs(package, {.images = std::min<int64_t>(workload.images, 1)}));
  const auto text = sample.find("input_ids");
  const bool encodes_text = text != sample.end() && sample.contains("decoder_input_ids");
  const int64_t image_tokens = workload.images > 0 ? text->second.elements() - 1 : 0;
  const int64_t prompt = encodes_text ? 1 : workload.prompt_tokens + workload.images * image_tokens;
  const CompileOptions& limits = package.options;
  if (encodes_text && workload.prompt_tokens > limits.enc_max_seq_len) {
    return absl::OutOfRangeError(absl::StrCat("a prompt of ", workload.prompt_tokens,
                                              " tokens passes `enc_max_seq_len`, which is ",
                                              limits.enc_max_seq_len));
  }
  // The last new token is never fed back, so it needs no position.
  if (prompt + workload.new_tokens - 1 > limits.max_seq_len) {
    return absl::OutOfRangeError(
        absl::StrCat("the decoder's prompt of ", prompt, " tokens and ", workload.new_tokens,
                     " new tokens pass `max_seq_len`, which is ", limits.max_seq_len));
  }
  return ExampleInputs(package, {.batch_size = limits.batch_size,
                                 .tokens = workload.prompt_tokens,
                                 .decoder_tokens = prompt,
                                 .images = workload.images});
}

}  // namespace

absl::Status Workload::Validate() const {
  const auto check = [](std::string_view name, int64_t value, int64_t least) {
    if (value >= least && value <= Settings::kMaxSize) return absl::OkStatus();
    return InvalidArgument(name, " is ", value, "; it must be from ", least, " to ",
                           Settings::kMaxSize);
  };
  NPUKIT_RETURN_IF_ERROR(check("--prompt-tokens", prompt_tokens, 1));
  NPUKIT_RETURN_IF_ERROR(check("--new-tokens", new_tokens, 1));
  return check("--images", images, 0);
}

absl::StatusOr<Estimate> EstimateGeneration(Package package, const Workload& workload,
                                            const Plugin& device,
                                            const std::optional<Plugin>& encoder_device) {
  std::optional<Plugin> encoder;
  if (encoder_device.has_value()) encoder = TimingOnly(*encoder_device);
  DropValues(package.decoder);
  if (package.encoder.has_value()) DropValues(*package.encoder);
  if (package.program.has_value()) DropValues(*package.program);
  Plugin main = TimingOnly(device);
  main.options.settings.emplace("sampling", "1");
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, main, encoder));
  const int64_t capacity = model.device().info().memory_bytes;
  if (model.is_one_pass()) {
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs,
                            ExampleInputs(package, {.batch_size = package.options.batch_size,
                                                    .tokens = workload.prompt_tokens}));
    NPUKIT_RETURN_IF_ERROR(model.Forward(inputs).status());
    return Estimate{model.TakeUsage(), model.device(), /*is_single_execution=*/true,
                    MemoryReport::Of(package, 0, capacity)};
  }
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, InputsFor(package, workload));
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                          model.MakeRequests(inputs, {.max_new_tokens = workload.new_tokens}));
  const int64_t tokens = requests[0].prompt.size() + workload.new_tokens - 1;
  NPUKIT_RETURN_IF_ERROR(model.Generate(std::move(requests)).status());
  return Estimate{.usage = model.TakeUsage(),
                  .device = model.device(),
                  .memory = MemoryReport::Of(package, tokens, capacity)};
}

absl::StatusOr<Estimate> EstimateGraph(const Graph& graph, const Plugin& device,
                                       const TensorMap& values) {
  Estimate estimate{.is_single_execution = true};
  NPUKIT_ASSIGN_OR_RETURN(estimate.device, Device::Open(TimingOnly(device)));
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, estimate.device.Compile(graph));
  std::vector<Buffer> parameters;
  std::vector<Buffer> outputs;
  for (const ValueId id : graph.Parameters()) {
    const Node& node = graph.nodes[id];
    BufferOptions options{.size = graph.BufferType(id).bytes(), .sharded = node.is_sharded()};
    if (const auto given = values.find(node.name); given != values.end()) {
      if (given->second.type() != graph.BufferType(id)) {
        return InvalidArgument("\"", node.name, "\" is ", ToString(given->second.type()),
                               ", and the graph takes ", ToString(graph.BufferType(id)));
      }
      // As constants, the values are there from the start, and no transfer is timed.
      options.constant_data = given->second.bytes().data();
    }
    NPUKIT_ASSIGN_OR_RETURN(parameters.emplace_back(), estimate.device.CreateBuffer(options));
  }
  for (const Output& output : graph.outputs) {
    NPUKIT_ASSIGN_OR_RETURN(
        outputs.emplace_back(),
        estimate.device.CreateBuffer({.size = graph.type(output.value).bytes()}));
  }
  NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, outputs));
  estimate.usage.prefill.device = estimate.device.ReadCounters();
  return estimate;
}

absl::StatusOr<Graph> GemmGraph(int64_t m, int64_t k, int64_t n, Precision precision) {
  const DType dtype = precision == Precision::kFp32   ? DType::kF32
                      : precision == Precision::kBf16 ? DType::kBF16
                                                      : DType::kF16;
  GraphBuilder b("gemm");
  b.AddOutput("y",
              b.Add({.op = Op::kLinear,
                     .operands = {b.Input("x", {dtype, {m, k}}), b.Weight("w", {dtype, {n, k}})},
                     .type = {dtype}}));
  return std::move(b).Finish();
}

absl::StatusOr<Graph> CollectiveGraph(std::string_view work, int64_t chips) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(work, absl::MaxSplits(',', 1));
  const bool reduces = parts.first == NameOf(Op::kAllReduce);
  int64_t bytes = 0;
  if ((!reduces && parts.first != NameOf(Op::kAllGather)) ||
      !absl::SimpleAtoi(parts.second, &bytes) || bytes < 2 || bytes % 2 != 0) {
    return InvalidArgument(
        "--collective is \"", work,
        "\"; it must be all_reduce or all_gather, a comma, and an even number of "
        "bytes");
  }
  if (chips < 2 || chips > kMaxChips)
    return InvalidArgument("--collective needs --tensor-parallel from 2 to ", kMaxChips);
  GraphBuilder b(parts.first, chips);
  const ValueId x = b.Add({.op = Op::kWeight,
                           .attributes = {{"sharded", int64_t{1}}},
                           .type = {DType::kBF16, {bytes / 2}},
                           .name = "x"});
  b.AddOutput("y", reduces ? b.Add({.op = Op::kAllReduce, .operands = {x}, .type = {DType::kBF16}})
                           : b.Add(Op::kAllGather, {x}, {{"chips", chips}}));
  return std::move(b).Finish();
}

}  // namespace npukit
