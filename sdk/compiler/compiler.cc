#include "sdk/compiler/compiler.h"

#include <algorithm>

#include "sdk/base/status.h"
#include "sdk/compiler/constant_folding.h"
#include "sdk/compiler/dead_code.h"
#include "sdk/compiler/fusion.h"
#include "sdk/compiler/norm_folding.h"
#include "sdk/compiler/precision.h"
#include "sdk/compiler/quantization.h"
#include "sdk/compiler/tensor_parallel.h"

namespace npukit {

DType StorageType(Precision precision) {
  if (precision == Precision::kFp32) return DType::kF32;
  return precision == Precision::kBf16 ? DType::kBF16 : DType::kF16;
}

absl::Status Optimize(Module& module, const ModuleOptions& options,
                      const CalibratedWeights* calibrated) {
  NPUKIT_RETURN_IF_ERROR(FoldConstants(module));
  NPUKIT_RETURN_IF_ERROR(FoldBatchNorms(module));
  if (options.quantization != Quantization::kNone)
    NPUKIT_RETURN_IF_ERROR(QuantizeWeights(module, SchemeOf(options), calibrated));
  NPUKIT_RETURN_IF_ERROR(EliminateDeadCode(module));
  NPUKIT_RETURN_IF_ERROR(
      ShardOverChips(module, static_cast<int>(std::max<int64_t>(options.tensor_parallel_size, 1)),
                     static_cast<int>(std::max<int64_t>(options.expert_parallel_size, 1))));
  NPUKIT_RETURN_IF_ERROR(FuseOps(module));
  NPUKIT_RETURN_IF_ERROR(EliminateDeadCode(module));
  return LowerPrecision(module, StorageType(options.precision));
}

}  // namespace npukit
