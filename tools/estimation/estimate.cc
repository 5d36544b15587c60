#include "tools/estimation/estimate.h"

#include <utility>
#include <vector>

#include "models/pipeline/example_inputs.h"
#include "models/pipeline/model.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit {
namespace {

Plugin TimingOnly(Plugin plugin) {
  plugin.options.settings["timing_only"] = "1";
  return plugin;
}

// Weights that the host reads are left alone.
void DropValues(Module& module) {
  for (auto& [name, weight] : module.weights) {
    if (!name.starts_with(kHostWeightPrefix)) weight.load = nullptr;
  }
}

absl::StatusOr<TensorMap> InputsFor(const Package& package, const Workload& workload) {
  ExampleOptions options{.batch_size = package.options.batch_size,
                         .tokens = workload.prompt_tokens,
                         .images = workload.images};
  absl::StatusOr<TensorMap> inputs = ExampleInputs(package, options);
  if (!inputs.ok() || inputs->contains("input_ids")) return inputs;
  // The encoder takes no text, so the prompt is the decoder's.
  options.decoder_tokens = workload.prompt_tokens;
  return ExampleInputs(package, options);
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
  NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, TimingOnly(device), encoder));
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, InputsFor(package, workload));
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests,
                          model.MakeRequests(inputs, {.max_new_tokens = workload.new_tokens}));
  // The last new token is never fed back, so it needs no position.
  const int64_t prompt = requests.front().prompt.size();
  if (prompt + workload.new_tokens - 1 > package.options.max_seq_len) {
    return absl::OutOfRangeError(
        absl::StrCat("the decoder's prompt of ", prompt, " tokens and ", workload.new_tokens,
                     " new tokens pass `max_seq_len`, which is ", package.options.max_seq_len));
  }
  NPUKIT_RETURN_IF_ERROR(model.Generate(std::move(requests)).status());
  return Estimate{model.TakeUsage(), model.decoder().device()};
}

absl::StatusOr<Estimate> EstimateGraph(const Graph& graph, const Plugin& device) {
  Estimate estimate;
  NPUKIT_ASSIGN_OR_RETURN(estimate.device, Device::Open(TimingOnly(device)));
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, estimate.device.Compile(graph));
  std::vector<Buffer> parameters;
  std::vector<Buffer> outputs;
  for (const ValueId id : graph.Parameters()) {
    NPUKIT_ASSIGN_OR_RETURN(parameters.emplace_back(),
                            estimate.device.CreateBuffer({.size = graph.type(id).bytes()}));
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

}  // namespace npukit
