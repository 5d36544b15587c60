#include "simulator/execution/executor.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "absl/log/check.h"
#include "simulator/execution/narrow_units.h"
#include "simulator/execution/units.h"
#include "simulator/kernels/narrow_gemm.h"
#include "simulator/kernels/prefetch.h"

namespace npukit::sim {
namespace {

// Fewer are not worth handing to another thread.
constexpr int64_t kSharedElements = 1 << 14;

void RunVector(const Operation& operation, const Functions& functions, int64_t begin, int64_t end) {
  thread_local std::vector<float> spare;
  if (std::ssize(spare) < operation.arguments.columns) spare.resize(operation.arguments.columns);
  for (int64_t row = begin; row < end; ++row)
    operation.command.routine->run({operation, functions, row, spare.data()});
}

void RunVectorInParts(const Operation& operation, const Functions& functions, ThreadPool& pool,
                      int thread) {
  const int64_t rows = operation.arguments.rows;
  const int64_t parts = std::min<int64_t>(
      {pool.useful_parts(), rows, rows * operation.arguments.columns / kSharedElements});
  if (parts < 2 || operation.command.routine->tiles.sums_rows)
    return RunVector(operation, functions, 0, rows);
  pool.Share(
      parts,
      [&](int64_t part, int) {
        RunVector(operation, functions, part * rows / parts, (part + 1) * rows / parts);
      },
      thread);
}

// Weights sweep a program out of the caches between executions. Asking for all of a kernel's lines
// at once costs one wait for memory instead of one for each.
void PrefetchCode(const Kernel& kernel) {
  const auto fetch = [](const auto& items) {
    Prefetch(items.data(), std::span(items).size_bytes());
  };
  fetch(kernel.registers);
  fetch(kernel.rings);
  fetch(kernel.code);
  fetch(kernel.commands);
}

}  // namespace

ExecutionPlan::ExecutionPlan(const Program& program, Part part) : chips(program.chips) {
  Region next_weights;
  for (const Kernel& kernel : std::views::reverse(program.kernels)) {
    if (kernel.computes_indices != (part == Part::kIndices)) continue;
    if (part == Part::kGrouping && !kernel.groups_tokens) continue;
    steps.push_back({&kernel, next_weights});
    if (const Region weights = MultipliedWeights(kernel); weights.present()) next_weights = weights;
  }
  std::ranges::reverse(steps);
}

Executor::Executor(int threads, const Numerics& numerics)
    : numerics_(numerics),
      narrows_storage_(NarrowsStorage(numerics)),
      narrows_products_(NarrowsProducts(numerics)),
      functions_(numerics),
      fetcher_(threads),
      pool_(threads, [this](int thread) { fetcher_.Advance(thread); }),
      cores_(threads) {}

void Executor::Run(const ExecutionPlan& plan, const AddressMap& memory) {
  const int chips = plan.chips;
  for (const ExecutionPlan::Step& step : plan.steps) {
    const Kernel& kernel = *step.kernel;
    const Region& next = step.next_weights;
    fetcher_.Expect(next.present() ? memory.Resolve(next, 0) : nullptr, next.bytes * chips);
    if (&step != &plan.steps.back()) Prefetch((&step)[1].kernel, sizeof(Kernel));
    pool_.ParallelFor(kernel.cores * chips, [&](int64_t index, int thread) {
      RunCore(kernel, memory, chips, index, thread);
    });
  }
}

void Executor::RunOn(const ExecutionPlan& plan, const AddressMap& memory,
                     absl::FunctionRef<int(const Kernel&)> chip_of) {
  for (const ExecutionPlan::Step& step : plan.steps) {
    const Kernel& kernel = *step.kernel;
    const int chip = chip_of(kernel);
    pool_.ParallelFor(kernel.cores * (chip < 0 ? plan.chips : 1), [&](int64_t index, int thread) {
      RunCore(kernel, memory, plan.chips, int64_t{std::max(chip, 0)} * kernel.cores + index,
              thread);
    });
  }
}

void Executor::RunCore(const Kernel& kernel, const AddressMap& memory, int chips, int64_t index,
                       int thread) {
  const int chip = index / kernel.cores;
  auto& [sequencer, scratchpad, slots, last_kernel] = cores_[thread];
  if (std::exchange(last_kernel, &kernel) != &kernel) PrefetchCode(kernel);
  std::byte* const base = scratchpad.Reserve(RoundUp(kernel.scratchpad_bytes, 1 << 20));
  sequencer.Start(kernel, memory, chip, index % kernel.cores);
  slots.assign(sequencer.slot_count(), {});
  MatrixUnit matrix(pool_, thread, {base, static_cast<size_t>(kernel.scratchpad_bytes)},
                    narrows_products_ ? &numerics_ : nullptr);
  std::array<MatrixView, kMaxTiles> tiles;
  while (const Command* command = sequencer.Next()) {
    const Arguments<int64_t>& arguments = sequencer.arguments();
    const Operation operation{kernel, *command, arguments, tiles};
    for (int i = 0; i < kMaxTiles; ++i) {
      const TileOperand tile = command->tiles[i];
      tiles[i] = {};
      if (!tile.present()) continue;
      MatrixView& slot = slots[sequencer.Slot(tile)];
      if (i < command->written_tiles()) {
        const TileRing& ring = kernel.rings[tile.ring];
        slot = {base + sequencer.SlotOffset(tile), ring.dtype, ring.columns * SizeOf(ring.dtype)};
      }
      CHECK(slot.data != nullptr) << kernel.label << " reads an empty tile";
      tiles[i] = slot;
    }
    const int extent = command->queue == kVector ? command->routine->tiles.extent : 0;
    if (const TileOperand tile = command->tiles[extent]; tile.present()) {
      const TileRing& ring = kernel.rings[tile.ring];
      CHECK(arguments.rows <= ring.rows && arguments.columns <= ring.columns)
          << kernel.label << " overflows its tile " << ring.name;
    }
    if (command->queue == kMatrix) {
      matrix.Start(operation);
      continue;
    }
    const bool rounds = narrows_storage_ && !kernel.keeps_bits && !command->memory.region.scratch;
    if (command->opcode != Opcode::kLoad || matrix.Writes(operation.tiles[0])) matrix.Finish();
    if (command->queue == kVector) {
      RunVectorInParts(operation, functions_, pool_, thread);
    } else if (rounds && command->opcode == Opcode::kStore) {
      tiles[0] = RoundStored(numerics_, operation);
      RunTransfer(operation, memory, chip, chips);
    } else if (const MatrixView tile = RunTransfer(operation, memory, chip, chips); tile.data) {
      slots[sequencer.Slot(command->tiles[0])] = rounds && command->opcode == Opcode::kLoad
                                                     ? RoundLoaded(numerics_, operation, tile)
                                                     : tile;
    }
  }
  matrix.Finish();
}

}  // namespace npukit::sim
