#ifndef NPUKIT_SDK_COMPILER_QUANTIZATION_H_
#define NPUKIT_SDK_COMPILER_QUANTIZATION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/compiler/hessians.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"
#include "sdk/compiler/quantized_product.h"
#include "sdk/compiler/quantized_weight.h"
#include "sdk/quant/quantized_type.h"

namespace npukit {

struct QuantizationScheme {
  int bits = 4;

  // Weights per scale, along a row; 0 for one scale per row. A row that it does not divide uses
  // the greatest common divisor.
  int64_t group_size = 0;

  // The rest of the QuantizedType.
  std::string_view element = kIntegerElement;
  int64_t block_rows = 1;
  DType scale = DType::kF32;
  bool has_zero_points = false;

  QuantizationMethod method = QuantizationMethod::kAbsmax;

  // Absent if activations are left alone.
  std::optional<ActivationFormat> activations;
};

// What `options.quantization` stands for. It must not be kNone.
QuantizationScheme SchemeOf(const ModuleOptions& options);

// Quantized weights, under the names of the floats that they replace.
struct CalibratedWeights {
  std::map<std::string, QuantizedWeight> by_name;
};

struct Calibration {
  std::vector<Hessian> hessians;

  // Host threads; 0 for one for each core. The result does not depend on it.
  int threads = 0;

  // Told how many of the Hessians are done with, by one thread at a time. It may be null.
  std::function<void(int64_t done, int64_t total)> progress;
};

// Rounds each weight that has a Hessian, with error feedback.
absl::StatusOr<CalibratedWeights> CalibrateWeights(Calibration calibration,
                                                   const WeightTable& weights,
                                                   const QuantizationScheme& scheme);

// Turns the products by projections and experts into quantized ones. A weight that `calibrated`
// lacks is rounded to nearest when it is loaded.
absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme,
                             const CalibratedWeights* calibrated = nullptr);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_QUANTIZATION_H_
