#include "simulator/timing/costs.h"

#include <algorithm>
#include <tuple>

#include "simulator/isa/patches.h"

namespace npukit::sim {
namespace {

Cost VectorCost(const Spec& spec, const Command& command, const Arguments<int64_t>& arguments,
                Work& work) {
  const Spec::Vector& unit = spec.vector;
  const InstructionMix mix = command.routine->cost(command);
  const int64_t elements = arguments.rows * arguments.columns;
  const int64_t rescaled = arguments.rows * arguments.depth;
  const double per_vector = mix.arithmetic * unit.arithmetic_cycles +
                            mix.transcendental * unit.transcendental_cycles +
                            mix.reduce * unit.reduce_cycles + mix.moment * unit.moment_cycles +
                            mix.shuffle * unit.shuffle_cycles;
  const Padding& padding = command.padding;
  const int64_t padded =
      RoundUp(arguments.rows, padding.rows) * RoundUp(arguments.columns, padding.columns);
  const double busy = unit.startup_cycles + padding.cycles +
                      CeilDiv(padded, unit.lanes) * per_vector +
                      CeilDiv(rescaled, unit.lanes) * unit.arithmetic_cycles;
  work.vector_ops +=
      elements * (mix.arithmetic + mix.transcendental + mix.reduce + mix.moment + mix.shuffle) +
      rescaled;
  work.vector_cycles += busy;
  work.scratchpad_bytes += 2.0 * sizeof(float) * (elements + rescaled);
  return {.busy = busy};
}

// What DRAM moves for an access: each contiguous run takes whole bursts.
double BurstBytes(const Access& access, int64_t rows, int64_t columns, int64_t burst) {
  const int64_t size = SizeOf(access.region.dtype);
  if (const Patches& patches = access.patches; patches.present()) {
    const double bytes = DistinctElements(patches, rows, columns) * size;
    const int64_t run = std::min(columns, patches.channels) * size;
    return run == access.row_stride * size ? bytes : bytes / run * RoundUp(run, burst);
  }
  if (access.column_stride == 0) columns = 1;
  if (access.row_stride == 0 && (rows <= access.block_rows || access.block_stride == 0)) rows = 1;
  const int64_t unbroken_rows =
      std::min({rows, access.block_rows, access.table.present() ? access.run : rows});
  int64_t run = access.column_stride == 1 ? columns : 1;
  if (access.row_stride == run) run *= unbroken_rows;
  return static_cast<double>(rows * columns) / run * RoundUp(run * size, burst);
}

Cost TransferCost(const Spec& spec, const Command& command, const Arguments<int64_t>& arguments,
                  Work& work) {
  const Access& access = command.memory;
  const double bytes = arguments.rows * arguments.columns * SizeOf(access.region.dtype);
  const bool staging = command.opcode == Opcode::kStage;
  Cost cost{.busy =
                std::max(spec.dma.issue_cycles, staging ? 0 : bytes / spec.dma.bytes_per_cycle)};
  cost.busy += command.padding.cycles;
  (staging ? work.shared_bytes : work.scratchpad_bytes) += bytes;

  const auto& [scatter, gather] = std::tie(command.scatter, command.gather);
  const bool is_own = command.opcode == Opcode::kLinkLoad && arguments.origin == 0;
  if (scatter.bytes + gather.bytes > 0 && !is_own) {
    const double scattered =
        command.opcode == Opcode::kLinkReduce ? bytes * arguments.depth / arguments.rows : bytes;
    const double cycles = scattered * scatter.cycles + bytes * gather.cycles;
    work.link_bytes += scattered * scatter.bytes + bytes * gather.bytes;
    work.link_cycles += cycles;
    cost.channel = kLinkChannel;
    cost.bytes = cycles * BytesPerCycle(spec, kLinkChannel);
    cost.latency = scatter.latency + gather.latency;
    return cost;
  }
  if (access.region.space == Space::kShared) {
    cost.channel = kSharedChannel;
    work.shared_bytes += cost.bytes =
        access.patches.present() ? BurstBytes(access, arguments.rows, arguments.columns, 1) : bytes;
  } else {
    cost.channel = kDramChannel;
    cost.bytes = BurstBytes(access, arguments.rows, arguments.columns, spec.dram.burst_bytes);
    work.dram_bytes += cost.bytes;
  }
  cost.latency = LatencyCycles(spec, cost.channel);
  return cost;
}

// 0 if the chip lacks the type.
double PassesOf(const Spec::Matrix& unit, NarrowTypes::Type type) {
  using enum NarrowTypes::Type;
  return type == kInt8  ? unit.int8_passes
         : type == kFp8 ? unit.fp8_passes
         : type == kFp4 ? unit.fp4_passes
                        : 0;
}

// What the vector unit takes to widen `elements` of a product's second operand. An array's own
// loader takes integers.
double ConversionCycles(const Spec& spec, NarrowTypes::Type type, int64_t elements) {
  if (type <= NarrowTypes::Type::kInt8 || PassesOf(spec.matrix, type) > 0) return 0;
  return CeilDiv(elements, spec.vector.lanes) * spec.vector.convert_cycles;
}

}  // namespace

Work& Work::Add(const Work& other, double weight) {
  matrix_flops += weight * other.matrix_flops;
  vector_ops += weight * other.vector_ops;
  matrix_cycles += weight * other.matrix_cycles;
  vector_cycles += weight * other.vector_cycles;
  scratchpad_bytes += weight * other.scratchpad_bytes;
  shared_bytes += weight * other.shared_bytes;
  dram_bytes += weight * other.dram_bytes;
  link_bytes += weight * other.link_bytes;
  link_cycles += weight * other.link_cycles;
  return *this;
}

double BytesPerCycle(const Spec& spec, Channel channel) {
  if (channel == kLinkChannel) return spec.BytesPerCycle(spec.link.gigabytes_per_second);
  if (channel == kSharedChannel) return spec.interconnect.bytes_per_cycle;
  return std::min(spec.BytesPerCycle(spec.dram.gigabytes_per_second) * spec.dram.efficiency,
                  spec.interconnect.bytes_per_cycle);
}

double LatencyCycles(const Spec& spec, Channel channel) {
  return spec.interconnect.latency_cycles +
         (channel == kDramChannel ? spec.Cycles(spec.dram.latency_ns) : 0);
}

Cost MatrixCost(const Spec& spec, int64_t rows, int64_t columns, int64_t depth, DType precision,
                NarrowTypes narrow) {
  const Spec::Matrix& unit = spec.matrix;
  const double narrow_passes = narrow.first == narrow.second ? PassesOf(unit, narrow.first) : 0;
  const double passes = narrow_passes > 0           ? narrow_passes
                        : precision == DType::kBF16 ? unit.bf16_passes
                        : precision == DType::kF16  ? unit.f16_passes
                                                    : unit.f32_passes;
  // A fold holds weights or sums in the array while the other axis streams through it.
  const bool holds_weights = unit.dataflow == Dataflow::kWeightStationary;
  const int64_t held = holds_weights ? depth : rows;
  const int64_t folds = CeilDiv(held, unit.rows) * CeilDiv(columns, unit.columns);
  // How much of the array's side a fold uses, on average.
  const auto used = [&](int64_t length, int64_t side) -> double {
    return unit.partial_folds && length > 0 ? CeilDiv(length, CeilDiv(length, side)) : side;
  };
  const double height = used(held, unit.rows);
  const int64_t streamed = holds_weights ? rows : depth;
  // Weights in, or sums out. Narrow weights come in as much faster as they are multiplied.
  const double swap = height / unit.load_rows_per_cycle *
                      (holds_weights && narrow_passes > 0 ? std::min(narrow_passes, 1.0) : 1);
  const double skew = height + used(columns, unit.columns) - 2;
  const auto fold_cycles = [&](int64_t length) {
    return unit.overlap ? std::max(length * passes, swap) : length * passes + swap + skew;
  };
  // The arrays take different folds, or each a part of every fold's stream.
  const double busy = std::min(CeilDiv(folds, unit.arrays) * fold_cycles(streamed),
                               folds * fold_cycles(CeilDiv(streamed, unit.arrays)));
  // One tile is converted while the tile before it is multiplied.
  const double converting = ConversionCycles(spec, narrow.second, columns * depth);
  return {
      .busy = std::max(busy / unit.efficiency, converting),
      .latency = (unit.overlap ? swap + skew : 0) + std::min(busy / unit.efficiency, converting)};
}

int64_t DepthByTap(const Spec& spec, int64_t depth, int64_t tap) {
  return tap == 0 ? depth : CeilDiv(depth * RoundUp(tap, spec.matrix.rows), tap);
}

// An opcode without a cost must not compile.
#pragma GCC diagnostic error "-Wswitch"

Cost CommandCost(const Spec& spec, const Command& command, const Arguments<int64_t>& arguments,
                 Work& work) {
  switch (command.opcode) {
    case Opcode::kLoad:
    case Opcode::kStore:
    case Opcode::kStage:
    case Opcode::kLinkLoad:
    case Opcode::kLinkReduce:
      return TransferCost(spec, command, arguments, work);
    case Opcode::kVector:
      return VectorCost(spec, command, arguments, work);
    case Opcode::kMatmul:
      break;
  }
  const double m = arguments.rows;
  const double n = arguments.columns;
  const double k = arguments.depth;
  const Padding& padding = command.padding;
  const int64_t depth = DepthByTap(spec, RoundUp(arguments.depth, padding.depth), padding.tap);
  Cost cost = MatrixCost(spec, RoundUp(arguments.rows, padding.rows),
                         RoundUp(arguments.columns, padding.columns), depth, command.precision,
                         command.narrow);
  if (padding.tap != 0) {
    // The arrays can go no faster than the vector unit pads their operand.
    const double widening =
        CeilDiv(arguments.rows * depth, spec.vector.lanes) * spec.vector.shuffle_cycles;
    work.vector_cycles += widening;
    cost.busy = std::max(cost.busy, widening);
  }
  const double converting =
      ConversionCycles(spec, command.narrow.second, arguments.columns * arguments.depth);
  work.vector_cycles += converting;
  work.vector_ops += converting > 0 ? n * k : 0;
  work.matrix_flops += 2 * m * n * k;
  work.matrix_cycles += cost.busy;
  // The streamed operand is read again for each fold of columns.
  const double reads = m * k * CeilDiv(arguments.columns, spec.matrix.columns) + k * n;
  work.scratchpad_bytes += reads * SizeOf(command.precision) + m * n * sizeof(float);
  return cost;
}

}  // namespace npukit::sim
