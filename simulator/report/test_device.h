// A chip of round numbers and an execution with made-up times, from which the reports' tests work
// out by hand what to expect.
#ifndef NPUKIT_SIMULATOR_REPORT_TEST_DEVICE_H_
#define NPUKIT_SIMULATOR_REPORT_TEST_DEVICE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "simulator/report/profiler.h"

namespace npukit::sim {

// A cycle is a nanosecond. In one, the chip does 200 FLOP and moves 100 bytes of DRAM.
inline Spec RoundSpec() {
  return {.name = "round",
          .clock_mhz = 1000,
          .cores = 1,
          .launch_ns = 500,
          .matrix = {.rows = 10, .columns = 10},
          .interconnect = {.bytes_per_cycle = 1000},
          .dram = {.bytes = 1'000'000, .gigabytes_per_second = 100},
          .link = {.gigabytes_per_second = 1}};
}

inline std::shared_ptr<const Program> ThreeKernels(const std::string& name) {
  Program program{.name = name,
                  .kernels = {{.label = "layers.0.<up>", .op = "linear", .scratchpad_bytes = 300},
                              {.label = "layers.1.<up>", .op = "linear", .scratchpad_bytes = 700},
                              {.label = "norm", .op = "rms_norm"}}};
  for (Kernel& kernel : program.kernels) kernel.commands = {{.opcode = Opcode::kLoad}};
  return std::make_shared<Program>(std::move(program));
}

// 4,000 cycles: 1,000 in which DRAM is 80% busy, 2,000 in which the array is 90% busy, and 1,000 in
// which the vector unit is 10% busy.
inline Timeline ThreeKernelTimeline() {
  Timeline timeline{.queues = std::vector<std::vector<Task>>(kQueues),
                    .kernels = {{.work = {.dram_bytes = 80'000}, .commands = 1, .retired = 1000},
                                {.work = {.matrix_flops = 360'000, .matrix_cycles = 1800},
                                 .commands = 1,
                                 .retired = 3000},
                                {.work = {.vector_cycles = 100}, .commands = 1, .retired = 4000}}};
  timeline.queues[kLoad] = {
      {.cost = {.channel = kDramChannel, .bytes = 80'000}, .kernel = 0, .release = 800}};
  timeline.queues[kMatrix] = {{.kernel = 1, .start = 1200, .release = 3000}};
  timeline.queues[kVector] = {{.kernel = 2, .start = 3900, .release = 4000}};
  return timeline;
}

struct TestDevice {
  explicit TestDevice(const ProfilerOptions& options = {.profile = true, .trace = true})
      : profiler(counters, options) {}

  void Execute(const std::shared_ptr<const Program>& program) {
    profiler.Record(program, ThreeKernelTimeline());
    counters.AddExecution(ThreeKernelTimeline());
  }

  PerformanceCounters counters{.spec = RoundSpec()};
  Profiler profiler;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_TEST_DEVICE_H_
