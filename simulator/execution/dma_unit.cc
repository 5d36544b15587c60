#include <algorithm>
#include <cstring>

#include "simulator/execution/units.h"
#include "simulator/isa/patches.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/rows.h"

namespace npukit::sim {
namespace {

constexpr int64_t kChunk = 1024;

// Strides count elements.
template <typename Element>
void CopyStrided(const std::byte* source, int64_t source_stride, std::byte* target,
                 int64_t target_stride, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * target_stride * sizeof(Element),
                source + i * source_stride * sizeof(Element), sizeof(Element));
  }
}

void Copy(int64_t size, const std::byte* source, int64_t source_stride, std::byte* target,
          int64_t target_stride, int64_t count) {
  if (source_stride == 1 && target_stride == 1) {
    std::memcpy(target, source, count * size);
  } else {
    const auto copy = size == 4   ? CopyStrided<uint32_t>
                      : size == 2 ? CopyStrided<uint16_t>
                                  : CopyStrided<uint8_t>;
    copy(source, source_stride, target, target_stride, count);
  }
}

void StoreRow(DType from, const std::byte* source, DType to, std::byte* target, int64_t stride,
              int64_t count) {
  if (from == to) return Copy(SizeOf(to), source, 1, target, stride, count);
  if (from == DType::kF32 && stride == 1) {
    return Narrow(reinterpret_cast<const float*>(source), to, target, count);
  }
  const int64_t size = SizeOf(to);
  float wide[kChunk];
  alignas(float) std::byte narrow[sizeof(wide)];
  for (int64_t i = 0; i < count; i += kChunk) {
    const int64_t length = std::min(kChunk, count - i);
    const std::byte* const part = source + i * SizeOf(from);
    Widen(from, part, wide, length);
    Narrow(wide, to, narrow, length);
    Copy(size, narrow, 1, target + i * stride * size, stride, length);
  }
}

// Walks the rows of a transfer, and works out an address only where a block or a run begins.
template <typename Visit>
void ForEachRow(const Operation& operation, const AddressMap& memory, int chip, Visit visit) {
  const Access& access = operation.command.memory;
  const Arguments<int64_t>& arguments = operation.arguments;
  std::byte* const base = memory.Resolve(access.region, chip);
  const int64_t size = SizeOf(access.region.dtype);
  const int64_t period = access.table.present() ? access.run : access.block_rows;
  const int64_t bytes = arguments.columns * size;
  const bool short_rows = access.column_stride == 1 && bytes <= kShortRow;
  for (int64_t row = 0; row < arguments.rows;) {
    const int64_t start = memory.RowStart(access, arguments, row, chip);
    const int64_t end =
        std::min(arguments.rows, row + period - (arguments.first_row + row) % period);
    Lookahead ahead{base + start * size, access.row_stride * size, bytes,
                    short_rows && start >= 0 ? end - row : 0};
    ahead.Fetch(kRowsAhead);
    for (int64_t i = 0; row < end; ++row, ++i) {
      ahead.Fetch(1);
      visit(row, start < 0 ? nullptr : base + (start + i * access.row_stride) * size);
    }
  }
}

MatrixView LoadPatches(const Operation& operation, const AddressMap& memory, int chip) {
  const Access& access = operation.command.memory;
  const MatrixView& tile = operation.tiles[0];
  const int64_t size = SizeOf(tile.dtype);
  const std::byte* const image = memory.Resolve(access.region, chip);
  ForEachPatchRun(access, operation.arguments, [&](const PatchRun& run) {
    std::byte* const target = tile.Row(run.row) + run.column * size;
    if (run.start < 0) std::memset(target, 0, run.count * size);
    if (run.start >= 0) std::memcpy(target, image + run.start * size, run.count * size);
  });
  return tile;
}

MatrixView Load(const Operation& operation, const AddressMap& memory, int chip) {
  const Access& access = operation.command.memory;
  if (access.patches.present()) return LoadPatches(operation, memory, chip);
  const Arguments<int64_t>& arguments = operation.arguments;
  const MatrixView& tile = operation.tiles[0];
  const int64_t size = SizeOf(tile.dtype);
  const int64_t period = access.table.present() ? access.run : access.block_rows;
  if ((access.column_stride == 1 || arguments.columns == 1) &&
      arguments.first_row % period + arguments.rows <= period) {
    if (const int64_t start = memory.RowStart(access, arguments, 0, chip); start >= 0) {
      return {memory.Resolve(access.region, chip) + start * size, tile.dtype,
              access.row_stride * size};
    }
  }
  ForEachRow(operation, memory, chip, [&](int64_t row, const std::byte* source) {
    if (source == nullptr) {
      std::memset(tile.Row(row), 0, arguments.columns * size);
    } else {
      Copy(size, source, access.column_stride, tile.Row(row), 1, arguments.columns);
    }
  });
  return tile;
}

void Store(const Operation& operation, const AddressMap& memory, int chip) {
  const Access& access = operation.command.memory;
  if (chip > 0 && memory.BindingOf(access.region).chip_stride == 0) return;
  const MatrixView& tile = operation.tiles[0];
  ForEachRow(operation, memory, chip, [&](int64_t row, std::byte* target) {
    if (target == nullptr) return;
    StoreRow(tile.dtype, tile.Row(row), access.region.dtype, target, access.column_stride,
             operation.arguments.columns);
  });
}

// Every chip adds in chip order, so all get the same bits.
void Reduce(const Operation& operation, const AddressMap& memory, int chips) {
  const DType dtype = operation.command.memory.region.dtype;
  const int64_t columns = operation.arguments.columns;
  for (int chip = 0; chip < chips; ++chip) {
    ForEachRow(operation, memory, chip, [&](int64_t row, const std::byte* source) {
      float* const sum = operation.tiles[0].Floats(row);
      if (chip == 0) return Widen(dtype, source, sum, columns);
      float part[kChunk];
      for (int64_t i = 0; i < columns; i += kChunk) {
        const int64_t length = std::min(kChunk, columns - i);
        Widen(dtype, source + i * SizeOf(dtype), part, length);
        Combine(Arithmetic::kAdd, sum + i, part, sum + i, length);
      }
    });
  }
}

}  // namespace

MatrixView RunTransfer(const Operation& operation, const AddressMap& memory, int chip, int chips) {
  const Command& command = operation.command;
  switch (command.opcode) {
    case Opcode::kLoad:
      return Load(operation, memory, chip);
    case Opcode::kLinkLoad:
      return Load(operation, memory, (chip + operation.arguments.origin) % chips);
    case Opcode::kLinkReduce:
      Reduce(operation, memory, chips);
      break;
    case Opcode::kStage:
      std::memcpy(memory.Resolve(command.target, chip), memory.Resolve(command.memory.region, chip),
                  operation.arguments.columns * SizeOf(command.target.dtype));
      break;
    default:
      Store(operation, memory, chip);
  }
  return operation.tiles[0];
}

}  // namespace npukit::sim
