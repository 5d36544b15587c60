#include "models/pipeline/encoder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "models/inputs/inputs.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {

absl::StatusOr<Encoder> Encoder::Load(const Module& module, const Device& device) {
  const Graph* graph = module.FindGraph(signature::kEncode);
  if (graph == nullptr) return absl::DataLossError("the package's encoder has no graph");
  Encoder encoder;
  NPUKIT_ASSIGN_OR_RETURN(encoder.module_, LoadedModule::Load(module, device));
  if (encoder.module_.inputs(signature::kEncode)->contains(signature::kPatches)) {
    NPUKIT_RETURN_IF_ERROR(encoder.FindPatchGraphs(module));
    return encoder;
  }
  for (const Node& node : graph->nodes) {
    if (node.op == Op::kInput && node.name != signature::kEncoderSpans &&
        node.name != signature::kAdapters) {
      encoder.input_name_ = node.name;
      encoder.input_type_ = node.type;
    }
    if (node.op == Op::kGather && graph->nodes[node.operands[1]].name == signature::kIds) {
      encoder.vocab_size_ = graph->type(node.operands[0]).dim(0);
    }
  }
  return encoder;
}

absl::Status Encoder::FindPatchGraphs(const Module& module) {
  for (const Graph& graph : module.graphs) {
    const LoadedModule::Signature& inputs = *module_.inputs(graph.name);
    const auto patches = inputs.find(signature::kPatches);
    if (patches == inputs.end() || patches->second.rank() != 3 || graph.outputs.size() != 1 ||
        graph.type(graph.outputs[0].value).rank() != 3) {
      return absl::DataLossError(
          absl::StrCat("the package's graph ", graph.name, " does not turn patches into features"));
    }
    patch_graphs_[patches->second.dim(1)] = graph.name;
  }
  input_name_ = signature::kPatches;
  input_type_ = module_.inputs(patch_graphs_.rbegin()->second)->at(input_name_);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Encoder::RunPatches(const TensorMap& inputs) const {
  NPUKIT_ASSIGN_OR_RETURN(const Tensor patches, FindInput(inputs, input_name_));
  const int64_t count = patches.rank() == 3 ? patches.dim(1) : 1;
  const auto smallest = patch_graphs_.lower_bound(count);
  if (smallest == patch_graphs_.end()) {
    return absl::OutOfRangeError(
        absl::StrCat("it has ", count, " patches, and the vision tower was compiled for at most ",
                     input_type_.dim(1), "; scale it down, or compile with a larger `image_size`"));
  }
  const auto& [length, graph] = *smallest;
  // Zeros give the padding empty spans, and no span of the image reaches it.
  TensorMap padded;
  for (const auto& [name, type] : *module_.inputs(graph)) {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor given, FindInput(inputs, name));
    if (given.rank() < 2 || given.dim(1) != count) {
      return InvalidArgument("`", name, "` has shape ", ToString(given.shape()),
                             "; it must be [1,patches,...]");
    }
    padded[name] = Pad(given.As(type.dtype), 1, 0, length - count);
  }
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, module_.Run(graph, padded));
  const Tensor& features = outputs.begin()->second;
  return Slice(features, 1, 0, count * features.dim(1) / length);
}

absl::StatusOr<SequenceOptions> Encoder::RunRow(TensorMap inputs, int32_t adapter) const {
  SequenceOptions row{.adapter = adapter};
  if (module_.inputs(signature::kEncode)->contains(signature::kAdapters)) {
    inputs.emplace(signature::kAdapters, Tensor::FromInts({1}, {&adapter, 1}));
    row.encoder_adapter = adapter;
  }
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, module_.Run(signature::kEncode, inputs));
  row.encoder_states = outputs.begin()->second.Row(0);
  row.encoder_range = {0, row.encoder_states.dim(0)};
  return row;
}

absl::StatusOr<SequenceOptions> Encoder::RunText(std::vector<int32_t> ids,
                                                 std::span<const int32_t> mask,
                                                 int32_t adapter) const {
  const int64_t length = input_type().dim(1);
  if (std::ssize(ids) > length) {
    return absl::OutOfRangeError(absl::StrCat("the prompt is too long: it has ", ids.size(),
                                              " tokens and enc_max_seq_len is ", length,
                                              "; shorten it or raise enc_max_seq_len"));
  }
  for (const int32_t id : ids) {
    if (id < 0 || id >= vocab_size_)
      return InvalidArgument("token id ", id, " is outside the vocabulary of ", vocab_size_);
  }
  TokenRange range{0, std::ssize(ids)};
  if (!mask.empty()) {
    range.begin = std::ranges::find(mask, 1) - mask.begin();
    range.end = range.begin + std::ranges::count(mask, 1);
    if (range.begin == range.end ||
        std::count(mask.begin() + range.begin, mask.begin() + range.end, 0) > 0) {
      return InvalidArgument("each row of an encoder's `attention_mask` must be one run of ones");
    }
  }
  // Queries past the given tokens are left with empty spans.
  Tensor spans = Tensor::Zeros({DType::kI32, {1, length, 2}});
  const std::span<int32_t> bounds = spans.mutable_values<int32_t>();
  for (size_t t = 0; t < ids.size(); ++t) {
    bounds[2 * t] = static_cast<int32_t>(range.begin);
    bounds[2 * t + 1] = static_cast<int32_t>(range.end);
  }
  ids.resize(length, -1);
  NPUKIT_ASSIGN_OR_RETURN(SequenceOptions row,
                          RunRow({{input_name_, Tensor::FromInts({1, length}, ids)},
                                  {std::string(signature::kEncoderSpans), spans}},
                                 adapter));
  row.encoder_range = range;
  return row;
}

absl::StatusOr<std::vector<SequenceOptions>> Encoder::RunForDecoder(const TensorMap& inputs) const {
  if (!patch_graphs_.empty())
    return InvalidArgument("no decoder attends to this vision tower; call Run");
  std::vector<SequenceOptions> rows;
  if (input_name_ == signature::kIds) {
    NPUKIT_ASSIGN_OR_RETURN(const TokenBatch batch, ReadTokenBatch(inputs, ""));
    NPUKIT_ASSIGN_OR_RETURN(const auto adapters, ReadAdapterIds(inputs, std::ssize(batch)));
    for (size_t row = 0; row < batch.size(); ++row) {
      NPUKIT_ASSIGN_OR_RETURN(rows.emplace_back(),
                              RunText(batch[row].ids, batch[row].mask, adapters[row]));
    }
    return rows;
  }
  const Shape& shape = input_type().shape;
  NPUKIT_ASSIGN_OR_RETURN(const Tensor features,
                          ReadFloatRows(inputs, input_name_, {shape.begin() + 1, shape.end()}));
  NPUKIT_ASSIGN_OR_RETURN(const auto adapters, ReadAdapterIds(inputs, features.dim(0)));
  for (int64_t row = 0; row < features.dim(0); ++row) {
    NPUKIT_ASSIGN_OR_RETURN(
        rows.emplace_back(),
        RunRow({{input_name_, features.Rows(row, 1).As(DType::kF32)}}, adapters[row]));
  }
  return rows;
}

absl::StatusOr<Tensor> Encoder::Run(const TensorMap& inputs) const {
  if (!patch_graphs_.empty()) return RunPatches(inputs);
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<SequenceOptions> rows, RunForDecoder(inputs));
  std::vector<Tensor> states;
  for (const SequenceOptions& row : rows) {
    const Tensor& all = row.encoder_states;
    states.push_back(input_name_ == signature::kIds ? all.Rows(0, inputs.at(input_name_).dim(-1))
                                                    : all);
  }
  return Stack(states);
}

}  // namespace npukit
