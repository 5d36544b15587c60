// Reads the quantized matrices of a checkpoint as they are published, into QuantizedType.
#ifndef NPUKIT_MODELS_CHECKPOINT_QUANTIZED_CHECKPOINT_H_
#define NPUKIT_MODELS_CHECKPOINT_QUANTIZED_CHECKPOINT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "models/checkpoint/quantization_config.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"
#include "sdk/compiler/quantized_product.h"

namespace npukit {

struct StoredMatrix {
  // The name that it has as floats, which for a linear module ends in ".weight".
  std::string tensor;
  int64_t outputs = 0;
  int64_t inputs = 0;

  // If positive, the tensors have a first axis of this many matrices.
  int64_t experts = 0;

  WeightRole role = WeightRole::kOther;

  // Whether as floats it is [inputs,outputs].
  bool transposed = false;
};

class QuantizedCheckpoint {
 public:
  // `checkpoint` must outlive the result. The products will run as `options` say.
  static absl::StatusOr<QuantizedCheckpoint> Open(const Checkpoint& checkpoint,
                                                  const ModuleOptions& options);

  // Whether there are codes in place of this tensor of floats.
  bool HasCodes(const std::string& tensor) const;

  // Nothing if the matrix is floats. The stored tensors say whether it is, and must then agree with
  // the config. Without stored tensors, the config decides for each projection and expert.
  absl::StatusOr<std::optional<QuantizedProjection>> Read(const StoredMatrix& matrix) const;

  // Tensor parallelism cannot cut through a block. Where it would have to, these make the blocks
  // smaller: those of the rows, which keeps the values, and the groups of the inputs, so that each
  // chip finds the scale of its own part.
  void LetChipsSplitRows(QuantizedWeight& weight) const;
  void LetChipsSplitInputs(QuantizedProjection& projection, int64_t inputs) const;

 private:
  QuantizedCheckpoint(const Checkpoint& checkpoint, QuantizationConfig config, int64_t chips)
      : checkpoint_(&checkpoint), config_(std::move(config)), chips_(chips) {}

  const Checkpoint* checkpoint_;
  QuantizationConfig config_;
  int64_t chips_;
};

// Whether two experts can be part of one stack.
bool AreAlike(const QuantizedProjection& a, const QuantizedProjection& b);

// The experts share their input, so it gets the largest of their activation scales.
QuantizedProjection StackExperts(std::span<const QuantizedProjection> experts);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_QUANTIZED_CHECKPOINT_H_
