// What one PEFT adapter does to one module, and the weights that follow from it. All are lazy.
#ifndef NPUKIT_MODELS_CHECKPOINT_MODULE_CHANGE_H_
#define NPUKIT_MODELS_CHECKPOINT_MODULE_CHANGE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"

namespace npukit {

// A linear module of the base model. A table counts as one that is `transposed`, from its rows to
// their width.
struct BaseModule {
  TensorType matrix_type() const {
    return {DType::kF32, transposed ? Shape{inputs, outputs} : Shape{outputs, inputs}};
  }

  int64_t inputs = 0;
  int64_t outputs = 0;
  bool transposed = false;

  // An error if the checkpoint does not have it in floats. Plain LoRA does without it.
  absl::StatusOr<Weight> matrix = absl::NotFoundError("the module has no matrix");
  std::optional<Weight> bias;
};

struct ModuleChange {
  bool changes_matrix() const { return down || up || saved.contains("weight"); }
  bool changes_bias() const { return up_bias || saved.contains("bias"); }

  // An error unless the shapes are those that the module needs.
  absl::Status Check(const BaseModule& base) const;

  // The rest need a change that has passed Check.

  // The whole matrix after the change, laid out as the base's is.
  absl::StatusOr<Weight> Matrix(const BaseModule& base) const;

  // [outputs]: what DoRA multiplies each output by, before the bias.
  absl::StatusOr<Weight> Gains(const BaseModule& base) const;

  // [outputs]: the bias after the change, where an absent one counts as zeros.
  Weight Bias(const BaseModule& base) const;

  // LoRA adds scale * up * down to the matrix. They are [rank,inputs] and [outputs,rank].
  std::optional<Weight> down;
  std::optional<Weight> up;
  std::optional<Weight> up_bias;
  double scale = 1;

  // DoRA's length for each output's row.
  std::optional<Weight> magnitude;

  // Tensors that take the place of the module's own, by the last part of their names.
  std::map<std::string, Weight> saved;

  // Whether those belong to a copy of the module. If not, they also change any module tied to it.
  bool is_copy = false;
};

// The weight that `compute` makes of the elements of `parts`. It has no values if one of them has
// none.
Weight CombineWeights(
    Shape shape, std::vector<Weight> parts,
    std::function<std::vector<float>(std::vector<std::vector<float>>& parts)> compute);

Weight FilledWeight(const Shape& shape, float value);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_MODULE_CHANGE_H_
