#include "simulator/execution/executor.h"

#include <algorithm>

#include "absl/log/check.h"
#include "simulator/execution/units.h"

namespace npukit::sim {
namespace {

// Fewer are not worth handing to another thread.
constexpr int64_t kSharedElements = 1 << 14;

void RunVectorInParts(const Operation& operation, ThreadPool& pool, int thread) {
  const int64_t rows = operation.arguments.rows;
  const int64_t parts = std::min<int64_t>(
      {pool.useful_parts(), rows, rows * operation.arguments.columns / kSharedElements});
  if (parts < 2 || operation.command.opcode == Opcode::kSumRows)
    return RunVector(operation, 0, rows);
  pool.Share(
      parts,
      [&](int64_t part, int) {
        RunVector(operation, part * rows / parts, (part + 1) * rows / parts);
      },
      thread);
}

}  // namespace

void Executor::Run(const Kernel& kernel, const AddressMap& memory, int chips) {
  pool_.ParallelFor(kernel.cores * chips, [&](int64_t index, int thread) {
    RunCore(kernel, memory, chips, index, thread);
  });
}

void Executor::RunCore(const Kernel& kernel, const AddressMap& memory, int chips, int64_t index,
                       int thread) {
  const int chip = index / kernel.cores;
  auto& [sequencer, scratchpad, slots] = cores_[thread];
  std::byte* const base = scratchpad.Reserve(RoundUp(kernel.scratchpad_bytes, 1 << 20));
  sequencer.Start(kernel, memory, chip, index % kernel.cores);
  slots.assign(sequencer.slot_count(), {});
  while (const Command* command = sequencer.Next()) {
    const Arguments<int64_t>& arguments = sequencer.arguments();
    Operation operation{kernel, *command, arguments};
    for (int i = 0; i < kMaxTiles; ++i) {
      const TileOperand tile = command->tiles[i];
      if (!tile.present()) continue;
      MatrixView& slot = slots[sequencer.Slot(tile)];
      if (i < command->written_tiles()) {
        const TileRing& ring = kernel.rings[tile.ring];
        slot = {base + sequencer.SlotOffset(tile), ring.dtype, ring.columns * SizeOf(ring.dtype)};
      }
      CHECK(slot.data != nullptr) << kernel.label << " reads an empty tile";
      operation.tiles[i] = slot;
    }
    // A sum's extent is that of its source.
    const bool sums = command->opcode == Opcode::kSumRows || command->opcode == Opcode::kSumColumns;
    if (const TileOperand tile = command->tiles[sums ? 1 : 0]; tile.present()) {
      const TileRing& ring = kernel.rings[tile.ring];
      CHECK(arguments.rows <= ring.rows && arguments.columns <= ring.columns)
          << kernel.label << " overflows its tile " << ring.name;
    }
    if (command->queue == kMatrix) {
      RunMatrix(operation, pool_, thread);
    } else if (command->queue == kVector) {
      RunVectorInParts(operation, pool_, thread);
    } else if (const MatrixView tile = RunTransfer(operation, memory, chip, chips); tile.data) {
      slots[sequencer.Slot(command->tiles[0])] = tile;
    }
  }
}

}  // namespace npukit::sim
