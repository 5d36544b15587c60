// Checkpoints in the `pack-quantized` form of compressed-tensors.
#ifndef NPUKIT_MODELS_CHECKPOINT_PACKED_WEIGHTS_H_
#define NPUKIT_MODELS_CHECKPOINT_PACKED_WEIGHTS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/quantization.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {

// The scheme in a config's `quantization_config`, if it has one. Any other form is rejected by
// name.
std::optional<QuantizationScheme> ReadPackedScheme(const Settings& config);

// The operands of a `quantized_linear`.
struct PackedWeights {
  QuantizedType type;
  Weight codes;
  Weight scales;
  std::optional<Weight> zero_points;
};

bool IsPacked(const Checkpoint& checkpoint, const std::string& module);

// For a linear module that IsPacked.
absl::StatusOr<PackedWeights> GetPackedWeights(const Checkpoint& checkpoint,
                                               const std::string& module, int64_t outputs,
                                               int64_t inputs);

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_PACKED_WEIGHTS_H_
