#include "models/checkpoint/module_change.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit {

namespace {

using Floats = std::vector<float>;

Weight Transposed(const Weight& matrix) {
  return matrix.Derive({DType::kF32, {matrix.type.dim(1), matrix.type.dim(0)}},
                       [](const Tensor& x) { return Transpose(x, Shape{1, 0}); });
}

// [outputs,inputs]: the matrix with LoRA's product added, before DoRA scales it.
absl::StatusOr<Weight> Direction(const ModuleChange& change, const BaseModule& base) {
  const auto saved = change.saved.find("weight");
  NPUKIT_ASSIGN_OR_RETURN(Weight matrix,
                          saved != change.saved.end()
                              ? absl::StatusOr<Weight>(saved->second)
                              : WithContext(base.matrix, "it needs the module's matrix in floats"));
  if (base.transposed) matrix = Transposed(matrix);
  if (!change.down) return matrix;
  return CombineWeights(matrix.type.shape, {matrix, *change.down, *change.up},
                        [inputs = base.inputs, rank = change.down->type.dim(0),
                         scale = change.scale](std::vector<Floats>& parts) {
                          for (int64_t i = 0; i < std::ssize(parts[2]); ++i) {
                            const auto factor = static_cast<float>(scale * parts[2][i]);
                            float* const row = &parts[0][i / rank * inputs];
                            const float* const down = &parts[1][i % rank * inputs];
                            for (int64_t k = 0; k < inputs; ++k) row[k] += factor * down[k];
                          }
                          return std::move(parts[0]);
                        });
}

// Divides each of `lengths` by the length of its row of `rows`.
void DivideByRows(const Floats& rows, Floats& lengths) {
  const size_t width = rows.size() / lengths.size();
  for (size_t row = 0; row < lengths.size(); ++row) {
    double squares = 0;
    for (size_t k = row * width; k < (row + 1) * width; ++k) squares += double{rows[k]} * rows[k];
    lengths[row] = static_cast<float>(lengths[row] / std::sqrt(squares));
  }
}

}  // namespace

Weight CombineWeights(Shape shape, std::vector<Weight> parts,
                      std::function<Floats(std::vector<Floats>&)> compute) {
  const TensorType type{DType::kF32, std::move(shape)};
  if (std::ranges::any_of(parts, [](const Weight& part) { return !part.load; })) return {type};
  return {
      type,
      [type, parts = std::move(parts), compute = std::move(compute)]() -> absl::StatusOr<Tensor> {
        std::vector<Floats> values;
        for (const Weight& part : parts) {
          NPUKIT_ASSIGN_OR_RETURN(const Tensor tensor, part.load());
          values.push_back(tensor.ToFloats());
        }
        return Tensor::FromFloats(type.shape, compute(values));
      }};
}

Weight FilledWeight(const Shape& shape, float value) {
  return CombineWeights(
      shape, {}, [count = NumElements(shape), value](auto&) { return Floats(count, value); });
}

absl::Status ModuleChange::Check(const BaseModule& base) const {
  absl::Status status;
  const auto expect = [&](const char* name, const std::optional<Weight>& weight,
                          const Shape& shape) {
    if (weight && weight->type.shape == shape) return;
    status.Update(InvalidArgument("its ", name, " is ",
                                  weight ? ToString(weight->type.shape) : "missing",
                                  "; this model needs ", ToString(shape)));
  };
  if (down || up || up_bias || magnitude) {
    const int64_t rank = down && down->type.rank() == 2 ? down->type.dim(0) : 1;
    expect("lora_A", down, {rank, base.inputs});
    expect("lora_B", up, {base.outputs, rank});
  }
  if (up_bias) expect("lora_B.bias", up_bias, {base.outputs});
  if (magnitude) expect("lora_magnitude_vector", magnitude, {base.outputs});
  if (saved.contains("weight")) expect("weight", saved.at("weight"), base.matrix_type().shape);
  if (saved.contains("bias")) expect("bias", saved.at("bias"), {base.outputs});
  return status;
}

absl::StatusOr<Weight> ModuleChange::Matrix(const BaseModule& base) const {
  NPUKIT_ASSIGN_OR_RETURN(Weight matrix, Direction(*this, base));
  if (magnitude) {
    matrix = CombineWeights(matrix.type.shape, {matrix, *magnitude},
                            [inputs = base.inputs](std::vector<Floats>& parts) {
                              DivideByRows(parts[0], parts[1]);
                              for (int64_t i = 0; i < std::ssize(parts[0]); ++i)
                                parts[0][i] *= parts[1][i / inputs];
                              return std::move(parts[0]);
                            });
  }
  return base.transposed ? Transposed(matrix) : matrix;
}

absl::StatusOr<Weight> ModuleChange::Gains(const BaseModule& base) const {
  if (!magnitude) return FilledWeight({base.outputs}, 1);
  NPUKIT_ASSIGN_OR_RETURN(const Weight direction, Direction(*this, base));
  return CombineWeights({base.outputs}, {direction, *magnitude}, [](std::vector<Floats>& parts) {
    DivideByRows(parts[0], parts[1]);
    return std::move(parts[1]);
  });
}

Weight ModuleChange::Bias(const BaseModule& base) const {
  const Weight zeros = FilledWeight({base.outputs}, 0);
  const Weight own = saved.contains("bias") ? saved.at("bias") : base.bias.value_or(zeros);
  return CombineWeights({base.outputs}, {own, up_bias.value_or(zeros)},
                        [scale = scale](std::vector<Floats>& parts) {
                          for (size_t i = 0; i < parts[0].size(); ++i)
                            parts[0][i] += static_cast<float>(scale * parts[1][i]);
                          return std::move(parts[0]);
                        });
}

}  // namespace npukit
