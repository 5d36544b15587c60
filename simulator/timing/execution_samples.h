// The chunks of a long prompt, and the steps that follow it, run one program on ever more keys.
// Their time is close to linear in those, so a few simulated executions give the times of the rest.
#ifndef NPUKIT_SIMULATOR_TIMING_EXECUTION_SAMPLES_H_
#define NPUKIT_SIMULATOR_TIMING_EXECUTION_SAMPLES_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/timing/timeline.h"

namespace npukit::sim {

class ExecutionSamples {
 public:
  // What the spans of one execution hold.
  struct Size {
    int64_t queries = 0;
    int64_t keys = 0;
  };

  // `program` must outlive it.
  explicit ExecutionSamples(const Program& program);

  Size SizeOf(const AddressMap& memory) const;

  // Gives false if the execution has to be simulated, as one with short spans always has.
  bool Predict(Size size, std::vector<KernelTiming>& kernels) const;
  void Add(Size size, const std::vector<KernelTiming>& kernels);

 private:
  std::vector<std::pair<Region, SpanLimits>> spans_;

  // By queries, and then by keys.
  std::map<int64_t, std::map<int64_t, std::vector<KernelTiming>>> samples_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TIMING_EXECUTION_SAMPLES_H_
