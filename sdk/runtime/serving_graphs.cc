#include "sdk/runtime/serving_graphs.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {

namespace {

bool Takes(const Graph& graph, std::string_view input) {
  return std::ranges::any_of(
      graph.nodes, [&](const Node& node) { return node.op == Op::kInput && node.name == input; });
}

constexpr std::string_view kRecurrent =
    "the model has recurrent layers, whose state is one for a whole sequence";
constexpr std::string_view kCrossAttends = "the model attends to an encoder's output";
constexpr std::string_view kRopeFollowsLength =
    "the model's RoPE changes with the length of a sequence past its original context, which a "
    "smaller max_seq_len avoids";

bool CrossAttends(const Graph& decode) {
  return Takes(decode, signature::BlockTable(signature::kCrossCache));
}

// Whether the decoding rows and the chunk each have their own input of this name.
bool IsPerSequence(std::string_view name) {
  return name.ends_with(signature::Spans("")) || name.ends_with(signature::BlockTable(""));
}

}  // namespace

std::string_view WhyNoSpeculation(const Graph& decode) {
  if (Takes(decode, signature::kTargets)) return kRecurrent;
  return Takes(decode, signature::kRopeLengths) ? kRopeFollowsLength
         : CrossAttends(decode)                 ? kCrossAttends
                                                : "";
}

std::string_view WhyNoMixedSteps(const Graph& decode) {
  if (Takes(decode, signature::kAdapters))
    return "each token of a chunk would load its LoRA adapter again";
  return WhyNoSpeculation(decode);
}

std::string_view WhyNoPrefixCaching(const Graph& decode) {
  if (Takes(decode, signature::BlockTable(signature::kWindowCache)))
    return "the model has sliding layers, whose keys are overwritten as the window moves";
  return WhyNoSpeculation(decode);
}

absl::StatusOr<MixedSignature> MixedSignature::Split(const LoadedModule::Signature& mixed,
                                                     int64_t rows, int64_t chunk_tokens) {
  MixedSignature parts;
  for (const auto& [name, type] : mixed) {
    if (name == signature::kLastIndex && type == TensorType{DType::kI32, {rows + 1}}) continue;
    if (IsPerSequence(name) && name.starts_with(signature::kChunk)) {
      parts.chunk[name.substr(signature::kChunk.size())] = type;
    } else if (IsPerSequence(name)) {
      parts.decode[name] = type;
    } else if (type.rank() >= 2 && type.dim(0) == rows + chunk_tokens && type.dim(1) == 1) {
      (parts.decode[name] = type).shape[0] = rows;
      Shape& shape = (parts.chunk[name] = type).shape;
      shape[0] = 1;
      shape[1] = chunk_tokens;
    } else {
      return InvalidArgument("`", name, "` is ", ToString(type),
                             ", which a mixed step cannot take");
    }
  }
  const auto name = [](const auto& input) -> const std::string& { return input.first; };
  if (!std::ranges::equal(parts.decode, parts.chunk, {}, name, name))
    return InvalidArgument("its chunk and its other rows have different caches");
  return parts;
}

TensorMap JoinMixedInputs(const TensorMap& decode, const TensorMap& chunk, int64_t rows,
                          int64_t live_tokens) {
  TensorMap inputs;
  for (const auto& [name, tensor] : decode) {
    const Tensor& other = chunk.at(name);
    if (IsPerSequence(name)) {
      inputs[name] = tensor;
      inputs[absl::StrCat(signature::kChunk, name)] = other;
      continue;
    }
    Shape as_rows = other.shape();
    std::swap(as_rows[0], as_rows[1]);
    inputs[name] = Concat(std::vector{tensor, other.Reshaped(as_rows)}, 0);
  }
  std::vector<int32_t> last(rows + 1);
  std::iota(last.begin(), last.end(), 0);
  last.back() += static_cast<int32_t>(live_tokens - 1);
  inputs.emplace(signature::kLastIndex, Tensor::FromInts({rows + 1}, last));
  return inputs;
}

}  // namespace npukit
