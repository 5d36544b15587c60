// The description of one chip. docs/simulator.md explains each field.
#ifndef NPUKIT_SIMULATOR_SPEC_SPEC_H_
#define NPUKIT_SIMULATOR_SPEC_SPEC_H_

#include <cstdint>
#include <string>

namespace npukit::sim {

inline constexpr int64_t kSpecFormatVersion = 1;

enum class Dataflow : uint8_t { kWeightStationary, kOutputStationary };

// A path that moves bytes to or from the chip.
struct ChannelSpec {
  double gigabytes_per_second = 0;
  double latency_ns = 0;
};

// `matrix`, `vector`, `scratchpad` and `dma` describe one core. The rest is shared by all cores.
struct Spec {
  int64_t format_version = 0;
  std::string name;
  double clock_mhz = 0;
  int64_t cores = 0;
  double launch_ns = 0;
  double sync_cycles = 0;

  struct Matrix {
    int64_t arrays = 1;
    int64_t rows = 0;
    int64_t columns = 0;
    Dataflow dataflow = Dataflow::kWeightStationary;
    bool overlap = true;
    double load_rows_per_cycle = 1;
    double efficiency = 1;
    double bf16_passes = 1;
    double f16_passes = 1;
    double f32_passes = 4;
  } matrix;

  struct Vector {
    int64_t lanes = 0;
    double startup_cycles = 0;
    double arithmetic_cycles = 1;
    double transcendental_cycles = 4;
    double reduce_cycles = 1;
    double moment_cycles = 1;
    double shuffle_cycles = 1;
  } vector;

  struct Scratchpad {
    int64_t bytes = 0;
  } scratchpad;

  struct Dma {
    double bytes_per_cycle = 0;
    double issue_cycles = 0;
  } dma;

  struct SharedMemory {
    int64_t bytes = 0;
    bool stage_operands = false;
  } shared_memory;

  struct Interconnect {
    double bytes_per_cycle = 0;
    double latency_cycles = 0;
  } interconnect;

  struct Dram {
    int64_t bytes = 0;
    double gigabytes_per_second = 0;
    double efficiency = 1;
    int64_t burst_bytes = 64;
    double latency_ns = 0;
  } dram;

  ChannelSpec link;
  ChannelSpec host;

  struct Energy {
    double mac_pj = 0;
    double vector_op_pj = 0;
    double scratchpad_pj_per_byte = 0;
    double shared_memory_pj_per_byte = 0;
    double dram_pj_per_byte = 0;
    double link_pj_per_byte = 0;
    double static_watts = 0;
    double static_watts_per_core = 0;
  } energy;

  double Cycles(double nanoseconds) const { return nanoseconds * clock_mhz / 1e3; }
  double Seconds(double cycles) const { return cycles / (clock_mhz * 1e6); }
  double BytesPerCycle(double gigabytes_per_second) const {
    return gigabytes_per_second * 1e3 / clock_mhz;
  }

  // Of the whole chip, at its fastest type.
  double PeakFlopsPerCycle() const;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_SPEC_SPEC_H_
