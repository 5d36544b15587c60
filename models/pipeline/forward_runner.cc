#include "models/pipeline/forward_runner.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "models/families/architecture.h"
#include "sdk/base/status.h"
#include "sdk/runtime/program.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// Whether an output has an entry for each token or frame, on its second axis.
bool HasPositions(std::string_view name, const TensorType& type) {
  return type.rank() == 3 || (type.rank() == 2 && name.ends_with("_logits"));
}

Tensor PickPositions(const Tensor& row, std::span<const int32_t> places) {
  std::vector<Tensor> picked;
  picked.reserve(places.size());
  for (const int32_t place : places) picked.push_back(row.Rows(place, 1));
  return Concat(picked, 0);
}

// Whether the graph's inputs and outputs have the sizes that the config and the options imply.
// Padding and batching rely on those, and a damaged package may disagree with them.
bool Fits(const Graph& graph, const EncoderInput& input, const CompileOptions& options) {
  auto [name, shape] = MainInput(input, options);
  shape.insert(shape.begin(), options.batch_size);
  const auto* waveform = std::get_if<WaveformInput>(&input);
  const int64_t positions = waveform != nullptr ? waveform->Frames(shape[1]) : shape[1];
  const bool is_placed = waveform != nullptr || std::holds_alternative<TextInput>(input);
  const auto is_main = [&](const Node& node) {
    return node.op == Op::kInput && node.name == name && node.type.shape == shape;
  };
  const auto has_rows = [&](const Output& output) {
    const TensorType& type = graph.type(output.value);
    return type.rank() >= 2 && type.dim(0) == options.batch_size &&
           (!is_placed || !HasPositions(output.name, type) || type.dim(1) == positions);
  };
  return std::ranges::any_of(graph.nodes, is_main) && std::ranges::all_of(graph.outputs, has_rows);
}

absl::Status DoesNotGenerate() {
  return InvalidArgument("this model runs in one pass, and generates nothing; call Forward");
}

class ForwardRunner final : public ModelRunner {
 public:
  ForwardRunner(Program program, std::optional<EncoderInput> input, CompileOptions options)
      : program_(std::move(program)), input_(std::move(input)), options_(std::move(options)) {}

  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs,
                                    std::optional<int64_t> prefill_tokens) override;
  absl::StatusOr<std::vector<TensorMap>> ForwardRows(std::span<const TensorMap> inputs) override;
  absl::StatusOr<std::vector<Request>> MakeRequests(const TensorMap& inputs,
                                                    const GenerationOptions& options) override {
    return DoesNotGenerate();
  }
  absl::StatusOr<std::vector<Completion>> Generate(std::vector<Request> requests) override {
    return DoesNotGenerate();
  }

  const Device& device() const override { return program_.device(); }

 private:
  // The graph's inputs for one run, from at most a batch of feeds.
  TensorMap BatchInputs(std::span<const Feed> feeds) const;

  absl::StatusOr<std::vector<TensorMap>> RunRows(std::span<const TensorMap> inputs) const;

  Program program_;
  std::optional<EncoderInput> input_;  // An exported program has none.
  CompileOptions options_;
};

TensorMap ForwardRunner::BatchInputs(std::span<const Feed> feeds) const {
  TensorMap inputs;
  for (const auto& [name, type] : program_.inputs()) {
    if (!feeds[0].inputs.contains(name)) continue;
    // The graph always runs a whole batch, so copies of the last feed fill any spare rows.
    std::vector<Tensor> rows(options_.batch_size, feeds.back().inputs.at(name));
    for (size_t row = 0; row < feeds.size(); ++row) rows[row] = feeds[row].inputs.at(name);
    inputs[name] = Concat(rows, 0);
    if (name != signature::kPooledIndex) continue;
    std::vector<int32_t> indices = inputs[name].ToInts();
    for (size_t row = 0; row < indices.size(); ++row)
      indices[row] += static_cast<int32_t>(row * options_.max_seq_len);
    inputs[name] = Tensor::FromInts({options_.batch_size}, indices);
  }
  return inputs;
}

absl::StatusOr<std::vector<TensorMap>> ForwardRunner::RunRows(
    std::span<const TensorMap> inputs) const {
  std::vector<Feed> feeds;
  for (const TensorMap& each : inputs) {
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Feed> rows, MakeFeeds(*input_, options_, each));
    std::ranges::move(rows, std::back_inserter(feeds));
  }
  std::vector<TensorMap> results;
  while (results.size() < feeds.size()) {
    const std::span<const Feed> batch = std::span(feeds).subspan(
        results.size(), std::min<size_t>(options_.batch_size, feeds.size() - results.size()));
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, program_.Run(BatchInputs(batch)));
    for (int64_t row = 0; row < std::ssize(batch); ++row) {
      const std::vector<int32_t>& places = batch[row].places;
      TensorMap& result = results.emplace_back();
      for (const auto& [name, tensor] : outputs) {
        const bool is_placed = !places.empty() && HasPositions(name, tensor.type());
        result[name] = is_placed ? PickPositions(tensor.Row(row), places) : tensor.Row(row);
      }
    }
  }
  return results;
}

absl::StatusOr<TensorMap> ForwardRunner::Forward(const TensorMap& inputs,
                                                 std::optional<int64_t> prefill_tokens) {
  if (prefill_tokens.has_value())
    return InvalidArgument("`prefill_tokens` is for decoders; this model runs in one pass");
  const UsageMeter meter(device(), usage().prefill);
  if (!input_.has_value()) return program_.Run(inputs);
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<TensorMap> rows, RunRows({&inputs, 1}));
  TensorMap outputs;
  for (const auto& [name, type] : program_.outputs()) {
    std::vector<Tensor> parts;
    parts.reserve(rows.size());
    for (const TensorMap& row : rows) parts.push_back(row.at(name));
    outputs[name] = Stack(parts);
  }
  return outputs;
}

absl::StatusOr<std::vector<TensorMap>> ForwardRunner::ForwardRows(
    std::span<const TensorMap> inputs) {
  if (!input_.has_value())
    return InvalidArgument("an exported program takes only the shapes of its export; call Forward");
  const UsageMeter meter(device(), usage().prefill);
  return RunRows(inputs);
}

}  // namespace

absl::StatusOr<EncoderInput> ReadEncoderInput(const Settings& config) {
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(config));
  if (!architecture->is_encoder_only())
    return InvalidArgument(architecture->model_type,
                           " generates text; it does not run in one pass");
  EncoderOnlySpec spec = architecture->define_encoder_only(
      config, Checkpoint::Shapes(config.json()), DecoderOutput::kHiddenStates);
  NPUKIT_RETURN_IF_ERROR(config.status());
  return std::move(spec.input);
}

absl::StatusOr<std::optional<EncoderInput>> ReadEncoderInput(const Package& package) {
  if (!package.config.contains("model_type")) return std::nullopt;
  NPUKIT_ASSIGN_OR_RETURN(EncoderInput input,
                          ReadEncoderInput(Settings(package.config, "config.json")));
  const Graph* graph = package.program->FindGraph(kProgramGraph);
  if (graph == nullptr || !Fits(*graph, input, package.options))
    return absl::DataLossError("the package's graph does not fit its config and options");
  return input;
}

absl::StatusOr<std::unique_ptr<ModelRunner>> LoadForwardRunner(const Package& package,
                                                               const Plugin& device) {
  const absl::StatusOr<std::optional<EncoderInput>> input = ReadEncoderInput(package);
  NPUKIT_RETURN_IF_ERROR(input.status());
  NPUKIT_ASSIGN_OR_RETURN(Program program, Program::Load(package, device));
  return std::make_unique<ForwardRunner>(std::move(program), *input, package.options);
}

}  // namespace npukit
