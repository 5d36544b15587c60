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
  for (const Node& node : graph->nodes) {
    if (node.op == Op::kInput && node.name != signature::kEncoderSpans) {
      encoder.input_name_ = node.name;
      encoder.input_type_ = node.type;
    }
    if (node.op == Op::kGather && graph->nodes[node.operands[1]].name == signature::kIds) {
      encoder.vocab_size_ = graph->type(node.operands[0]).dim(0);
    }
  }
  return encoder;
}

absl::StatusOr<SequenceOptions> Encoder::RunText(std::vector<int32_t> ids,
                                                 std::span<const int32_t> mask) const {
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
  NPUKIT_ASSIGN_OR_RETURN(
      const TensorMap outputs,
      module_.Run(signature::kEncode, {{input_name_, Tensor::FromInts({1, length}, ids)},
                                       {std::string(signature::kEncoderSpans), spans}}));
  return SequenceOptions{.encoder_states = outputs.begin()->second.Row(0), .encoder_range = range};
}

absl::StatusOr<SequenceOptions> Encoder::RunFeatures(const Tensor& features) const {
  NPUKIT_ASSIGN_OR_RETURN(
      const TensorMap outputs,
      module_.Run(signature::kEncode, {{input_name_, features.As(DType::kF32)}}));
  const Tensor states = outputs.begin()->second.Row(0);
  return SequenceOptions{.encoder_states = states, .encoder_range = {0, states.dim(0)}};
}

absl::StatusOr<std::vector<SequenceOptions>> Encoder::RunForDecoder(const TensorMap& inputs) const {
  std::vector<SequenceOptions> rows;
  if (input_name_ == signature::kIds) {
    NPUKIT_ASSIGN_OR_RETURN(const TokenBatch batch, ReadTokenBatch(inputs, ""));
    for (const Tokens& tokens : batch) {
      NPUKIT_ASSIGN_OR_RETURN(rows.emplace_back(), RunText(tokens.ids, tokens.mask));
    }
    return rows;
  }
  const Shape& shape = input_type().shape;
  NPUKIT_ASSIGN_OR_RETURN(const Tensor features,
                          ReadFloatRows(inputs, input_name_, {shape.begin() + 1, shape.end()}));
  for (int64_t row = 0; row < features.dim(0); ++row) {
    NPUKIT_ASSIGN_OR_RETURN(rows.emplace_back(), RunFeatures(features.Rows(row, 1)));
  }
  return rows;
}

absl::StatusOr<Tensor> Encoder::Run(const TensorMap& inputs) const {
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
