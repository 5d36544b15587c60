#include "simulator/spec/spec.h"

#include <algorithm>

namespace npukit::sim {

double Spec::PeakFlopsPerCycle() const {
  return 2.0 * cores * matrix.arrays * matrix.rows * matrix.columns /
         std::min({matrix.bf16_passes, matrix.f16_passes, matrix.f32_passes});
}

}  // namespace npukit::sim
