#include "models/inputs/inputs.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

std::vector<TokenRange> RunsOfOnes(std::span<const int32_t> values) {
  std::vector<TokenRange> runs;
  for (int64_t t = 0; t < std::ssize(values); ++t) {
    if (values[t] != 1) continue;
    if (runs.empty() || runs.back().end != t) runs.push_back({t, t});
    ++runs.back().end;
  }
  return runs;
}

// The positions on each axis of an input [axes,batch,tokens]. Any other input is one axis, which is
// empty if the input is absent.
absl::StatusOr<std::vector<std::vector<int32_t>>> ReadPositions(const TensorMap& inputs,
                                                                const std::string& name,
                                                                const Shape& shape) {
  std::vector<std::vector<int32_t>> axes;
  const auto found = inputs.find(name);
  if (found == inputs.end() || found->second.rank() != 3 || found->second.dim(0) < 2) {
    NPUKIT_ASSIGN_OR_RETURN(axes.emplace_back(), ReadIntegers(inputs, name, shape));
    return axes;
  }
  for (int64_t axis = 0; axis < found->second.dim(0); ++axis) {
    NPUKIT_ASSIGN_OR_RETURN(
        axes.emplace_back(),
        WithContext(ReadIntegers({{name, found->second.Row(axis)}}, name, shape),
                    absl::StrCat("axis ", axis)));
  }
  return axes;
}

}  // namespace

absl::StatusOr<Tensor> FindInput(const TensorMap& inputs, std::string_view name) {
  const auto found = inputs.find(name);
  if (found == inputs.end()) return InvalidArgument("the input `", name, "` is missing");
  return found->second;
}

absl::Status CheckInputNames(const TensorMap& inputs, std::span<const std::string_view> accepted) {
  for (const auto& [name, tensor] : inputs) {
    if (std::ranges::find(accepted, name) != accepted.end()) continue;
    return InvalidArgument("this model has no input `", name, "`; it takes ",
                           absl::StrJoin(accepted, ", "));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> ReadFloatRows(const TensorMap& inputs, std::string_view name, Shape row) {
  NPUKIT_ASSIGN_OR_RETURN(Tensor all, FindInput(inputs, name));
  const bool has_rows = all.rank() == std::ssize(row) + 1 && all.dim(0) > 0;
  Shape shape = std::move(row);
  shape.insert(shape.begin(), has_rows ? all.dim(0) : 1);
  if (all.shape() == shape && IsFloat(all.dtype())) return all;
  return InvalidArgument("`", name, "` is ", ToString(all.type()),
                         "; this model was compiled for floats of shape ", ToString(shape));
}

absl::StatusOr<std::vector<int32_t>> ReadIntegers(const TensorMap& inputs, std::string_view name,
                                                  const Shape& shape) {
  const auto found = inputs.find(name);
  if (found == inputs.end()) return std::vector<int32_t>();
  const Tensor& tensor = found->second;
  const bool one_row = tensor.elements() * shape[0] == NumElements(shape) &&
                       (tensor.rank() < std::ssize(shape) || tensor.dim(0) == 1);
  if (tensor.shape() != shape && !one_row) {
    return InvalidArgument("`", name, "` has shape ", ToString(tensor.shape()), "; it must be ",
                           ToString(shape));
  }
  const Tensor exact = tensor.As(DType::kF64);
  for (const double value : exact.values<double>()) {
    if (value != std::floor(value))
      return InvalidArgument("`", name, "` holds ", value, "; it must hold whole numbers");
    if (std::abs(value) > INT32_MAX)
      return InvalidArgument("`", name, "` holds ", value, ", which is past 32 bits");
  }
  std::vector<int32_t> values = tensor.ToInts();
  for (size_t i = 0; std::ssize(values) < NumElements(shape); ++i)
    values.push_back(int32_t{values[i]});
  return values;
}

absl::StatusOr<TokenBatch> ReadTokenBatch(const TensorMap& inputs, std::string_view prefix) {
  const auto named = [&](const char* name) { return absl::StrCat(prefix, name); };
  const bool embedded = inputs.contains(named("inputs_embeds"));
  if (embedded && inputs.contains(named("input_ids")))
    return InvalidArgument("give `input_ids` or `inputs_embeds`, not both");
  const std::string name = named(embedded ? "inputs_embeds" : "input_ids");
  NPUKIT_ASSIGN_OR_RETURN(const Tensor main, FindInput(inputs, name));
  if (main.elements() == 0 || (embedded ? main.rank() != 3 : main.rank() < 1 || main.rank() > 2)) {
    return InvalidArgument("`", name, "` has shape ", ToString(main.shape()),
                           "; it must be [batch,tokens", embedded ? ",hidden]" : "]",
                           ", and not empty");
  }
  const Shape shape = main.rank() == 1 ? Shape{1, main.dim(0)} : Shape{main.dim(0), main.dim(1)};
  NPUKIT_ASSIGN_OR_RETURN(const auto ids, ReadIntegers(inputs, named("input_ids"), shape));
  NPUKIT_ASSIGN_OR_RETURN(const auto mask, ReadIntegers(inputs, named("attention_mask"), shape));
  NPUKIT_ASSIGN_OR_RETURN(const auto axes, ReadPositions(inputs, named("position_ids"), shape));
  NPUKIT_ASSIGN_OR_RETURN(const auto types, ReadIntegers(inputs, named("token_type_ids"), shape));
  if (std::ranges::any_of(mask, [](int32_t value) { return value != 0 && value != 1; })) {
    return InvalidArgument("`", named("attention_mask"), "` must hold only 0 and 1");
  }
  if (!embedded && std::ranges::min(ids) < 0) {
    return InvalidArgument("token id ", std::ranges::min(ids),
                           " is outside the vocabulary, which starts at 0");
  }

  TokenBatch batch;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const auto cut = [&](const std::vector<int32_t>& all) {
      return all.empty()
                 ? all
                 : std::vector(all.begin() + row * shape[1], all.begin() + (row + 1) * shape[1]);
    };
    batch.push_back({.ids = embedded ? std::vector<int32_t>(shape[1], kEmbeddedToken) : cut(ids),
                     .embeddings = embedded ? main.Row(row).As(DType::kF32) : Tensor(),
                     .positions = axes.size() == 1 ? cut(axes[0]) : std::vector<int32_t>(),
                     .mask = cut(mask),
                     .bidirectional = RunsOfOnes(cut(types))});
    if (axes.size() == 1) continue;
    for (const std::vector<int32_t>& axis : axes) batch.back().axis_positions.push_back(cut(axis));
  }
  return batch;
}

absl::StatusOr<std::vector<int32_t>> ReadAdapterIds(const TensorMap& inputs, int64_t rows) {
  // The second is optimum-rbln's name for the same input.
  const char* name = inputs.contains("lora_int_ids") ? "lora_int_ids" : "adapter_ids";
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> ids, ReadIntegers(inputs, name, {rows}));
  ids.resize(rows);
  return ids;
}

}  // namespace npukit
