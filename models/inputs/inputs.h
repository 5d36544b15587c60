// Reads tensors that are named as transformers names a model's inputs.
#ifndef NPUKIT_MODELS_INPUTS_INPUTS_H_
#define NPUKIT_MODELS_INPUTS_INPUTS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/runtime/tokens.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

using TokenBatch = std::vector<Tokens>;

absl::StatusOr<Tensor> FindInput(const TensorMap& inputs, std::string_view name);

// An error for any input whose name is not among `accepted`.
absl::Status CheckInputNames(const TensorMap& inputs, std::span<const std::string_view> accepted);

// At least one row of floats, each of the shape `row`.
absl::StatusOr<Tensor> ReadFloatRows(const TensorMap& inputs, std::string_view name, Shape row);

// Whole numbers of this shape, of any element type; empty if the input is absent. A single row
// stands for every row.
absl::StatusOr<std::vector<int32_t>> ReadIntegers(const TensorMap& inputs, std::string_view name,
                                                  const Shape& shape);

// Reads "input_ids" or "inputs_embeds", with "attention_mask", "position_ids" and
// "token_type_ids", each behind `prefix`. Runs of token type 1 attend both ways. Positions of
// several axes are [axes,batch,tokens].
absl::StatusOr<TokenBatch> ReadTokenBatch(const TensorMap& inputs, std::string_view prefix);

// The adapter of each of `rows` rows, which is 0 unless the inputs say otherwise.
absl::StatusOr<std::vector<int32_t>> ReadAdapterIds(const TensorMap& inputs, int64_t rows);

}  // namespace npukit

#endif  // NPUKIT_MODELS_INPUTS_INPUTS_H_
