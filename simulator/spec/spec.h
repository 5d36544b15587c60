// The description of one chip, as a plain struct. spec.proto defines and explains its fields.
#ifndef NPUKIT_SIMULATOR_SPEC_SPEC_H_
#define NPUKIT_SIMULATOR_SPEC_SPEC_H_

#include <algorithm>
#include <cstdint>
#include <string>

namespace npukit::sim {

struct Spec {
  // A member for each field and a nested type for each block, such as `matrix.rows`.
#include "simulator/spec/spec_members.inc"

  double Cycles(double nanoseconds) const { return nanoseconds * clock_mhz / 1e3; }
  double Seconds(double cycles) const { return cycles / (clock_mhz * 1e6); }
  double BytesPerCycle(double gigabytes_per_second) const {
    return gigabytes_per_second * 1e3 / clock_mhz;
  }

  // Of the whole chip, at its fastest type.
  double PeakFlopsPerCycle() const {
    return 2.0 * cores * matrix.arrays * matrix.rows * matrix.columns /
           std::min({matrix.bf16_passes, matrix.f16_passes, matrix.f32_passes});
  }
};

using Dataflow = Spec::Dataflow;
using Topology = Spec::Topology;

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_SPEC_SPEC_H_
