#include "simulator/spec/fields.h"

namespace npukit::sim {

std::vector<SpecField> FieldsOf(Spec& spec) {
  constexpr bool kRequired = true;
  constexpr double kSlowest = 1e-3;
  constexpr double kFastest = 1e15;  // Room for an ideal memory.
  constexpr double kLongest = 1e9;
  constexpr double kDearest = 1e6;
  return {
      {"format_version", &spec.format_version, kSpecFormatVersion, kSpecFormatVersion, kRequired},
      {"name", &spec.name},
      {"clock_mhz", &spec.clock_mhz, 1, 1e5, kRequired},
      {"cores", &spec.cores, 1, 1024, kRequired},
      {"launch_ns", &spec.launch_ns, 0, kLongest},
      {"sync_cycles", &spec.sync_cycles, 0, kLongest},
      {"matrix.arrays", &spec.matrix.arrays, 1, 1024},
      {"matrix.rows", &spec.matrix.rows, 1, 4096, kRequired},
      {"matrix.columns", &spec.matrix.columns, 1, 4096, kRequired},
      {"matrix.dataflow", &spec.matrix.dataflow},
      {"matrix.overlap", &spec.matrix.overlap},
      {"matrix.load_rows_per_cycle", &spec.matrix.load_rows_per_cycle, kSlowest, 4096},
      {"matrix.efficiency", &spec.matrix.efficiency, kSlowest, 1},
      {"matrix.bf16_passes", &spec.matrix.bf16_passes, kSlowest, 1024},
      {"matrix.f16_passes", &spec.matrix.f16_passes, kSlowest, 1024},
      {"matrix.f32_passes", &spec.matrix.f32_passes, kSlowest, 1024},
      {"vector.lanes", &spec.vector.lanes, 1, 1e9, kRequired},
      {"vector.startup_cycles", &spec.vector.startup_cycles, 0, kLongest},
      {"vector.arithmetic_cycles", &spec.vector.arithmetic_cycles, kSlowest, kDearest},
      {"vector.transcendental_cycles", &spec.vector.transcendental_cycles, kSlowest, kDearest},
      {"vector.reduce_cycles", &spec.vector.reduce_cycles, kSlowest, kDearest},
      {"vector.moment_cycles", &spec.vector.moment_cycles, kSlowest, kDearest},
      {"vector.shuffle_cycles", &spec.vector.shuffle_cycles, kSlowest, kDearest},
      {"scratchpad.bytes", &spec.scratchpad.bytes, 1, 1e12, kRequired},
      {"dma.bytes_per_cycle", &spec.dma.bytes_per_cycle, kSlowest, kFastest, kRequired},
      {"dma.issue_cycles", &spec.dma.issue_cycles, 0, kLongest},
      {"shared_memory.bytes", &spec.shared_memory.bytes, 1, 1e12},
      {"shared_memory.stage_operands", &spec.shared_memory.stage_operands},
      {"interconnect.bytes_per_cycle", &spec.interconnect.bytes_per_cycle, kSlowest, kFastest,
       kRequired},
      {"interconnect.latency_cycles", &spec.interconnect.latency_cycles, 0, kLongest},
      {"dram.bytes", &spec.dram.bytes, 1, 1e15, kRequired},
      {"dram.gigabytes_per_second", &spec.dram.gigabytes_per_second, kSlowest, kFastest, kRequired},
      {"dram.efficiency", &spec.dram.efficiency, kSlowest, 1},
      {"dram.burst_bytes", &spec.dram.burst_bytes, 1, 65536},
      {"dram.latency_ns", &spec.dram.latency_ns, 0, kLongest},
      {"link.gigabytes_per_second", &spec.link.gigabytes_per_second, kSlowest, kFastest, kRequired},
      {"link.latency_ns", &spec.link.latency_ns, 0, kLongest},
      {"host.gigabytes_per_second", &spec.host.gigabytes_per_second, kSlowest, kFastest, kRequired},
      {"host.latency_ns", &spec.host.latency_ns, 0, kLongest},
      {"energy.mac_pj", &spec.energy.mac_pj, 0, kDearest},
      {"energy.vector_op_pj", &spec.energy.vector_op_pj, 0, kDearest},
      {"energy.scratchpad_pj_per_byte", &spec.energy.scratchpad_pj_per_byte, 0, kDearest},
      {"energy.shared_memory_pj_per_byte", &spec.energy.shared_memory_pj_per_byte, 0, kDearest},
      {"energy.dram_pj_per_byte", &spec.energy.dram_pj_per_byte, 0, kDearest},
      {"energy.link_pj_per_byte", &spec.energy.link_pj_per_byte, 0, kDearest},
      {"energy.static_watts", &spec.energy.static_watts, 0, kDearest},
      {"energy.static_watts_per_core", &spec.energy.static_watts_per_core, 0, kDearest},
  };
}

}  // namespace npukit::sim
