#include "simulator/timing/performance_counters.h"

#include <cmath>

namespace npukit::sim {

std::vector<std::pair<std::string_view, double>> Energy::Parts() const {
  return {{"matrix", matrix},
          {"vector", vector},
          {"scratchpad", scratchpad},
          {"shared_memory", shared_memory},
          {"dram", dram},
          {"link", link},
          {"static", idle}};
}

double Energy::total() const {
  double sum = 0;
  for (const auto& [name, joules] : Parts()) sum += joules;
  return sum;
}

Activity& Activity::operator+=(const Activity& other) {
  cycles += other.cycles;
  work += other.work;
  return *this;
}

void PerformanceCounters::AddExecution(const Timeline& timeline,
                                       const std::optional<Work>& mean_work) {
  if (mean_work.has_value()) work += *mean_work;
  for (const KernelTiming& kernel : timeline.kernels) {
    if (!mean_work.has_value()) work += kernel.work;
    commands += kernel.commands;
  }
  execute_cycles += std::llround(launch_cycles() + timeline.cycles());
  ++executions;
}

void PerformanceCounters::AddHostTransfer(int64_t bytes) {
  transfer_cycles += std::llround(spec.Cycles(spec.host.latency_ns) +
                                  bytes / spec.BytesPerCycle(spec.host.gigabytes_per_second));
  host_bytes += bytes;
}

void PerformanceCounters::AddCopy(int64_t bytes) {
  transfer_cycles += std::llround(LatencyCycles(spec, kDramChannel) +
                                  2 * bytes / BytesPerCycle(spec, kDramChannel));
  work.dram_bytes += 2 * bytes;
}

Energy PerformanceCounters::EnergyOf(const Activity& activity) const {
  const Spec::Energy& cost = spec.energy;
  const Work& done = activity.work;
  const double scale = 1e-12 * chips;
  return {.matrix = done.matrix_flops / 2 * cost.mac_pj * scale,
          .vector = done.vector_ops * cost.vector_op_pj * scale,
          .scratchpad = done.scratchpad_bytes * cost.scratchpad_pj_per_byte * scale,
          .shared_memory = done.shared_bytes * cost.shared_memory_pj_per_byte * scale,
          .dram = done.dram_bytes * cost.dram_pj_per_byte * scale,
          .link = done.link_bytes * cost.link_pj_per_byte * scale,
          .idle = spec.Seconds(activity.cycles) *
                  (cost.static_watts + spec.cores * cost.static_watts_per_core) * chips};
}

Counters PerformanceCounters::ToCounters() const {
  const double time = cycles();
  return {
      {"cycles", time},
      {"seconds", spec.Seconds(time)},
      {"execute_cycles", execute_cycles},
      {"execute_seconds", spec.Seconds(execute_cycles)},
      {"executions", executions},
      {"commands", commands * chips},
      {"matrix_flops", work.matrix_flops * chips},
      {"peak_matrix_flops", time * spec.PeakFlopsPerCycle() * chips},
      {"dram_bytes", work.dram_bytes * chips},
      {"peak_dram_bytes", time * spec.BytesPerCycle(spec.dram.gigabytes_per_second) * chips},
      {"link_bytes", work.link_bytes * chips},
      {"host_bytes", host_bytes * chips},
      {"peak_memory_bytes", peak_memory_bytes},
      {"estimated_joules", EnergyOf({time, work}).total()},
      {"static_joules", EnergyOf({time}).idle},
  };
}

}  // namespace npukit::sim
