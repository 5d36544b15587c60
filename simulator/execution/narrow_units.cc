#include "simulator/execution/narrow_units.h"

#include <algorithm>
#include <array>
#include <vector>

#include "simulator/kernels/narrow_gemm.h"
#include "simulator/kernels/narrow_storage.h"
#include "simulator/kernels/rows.h"

namespace npukit::sim {
namespace {

constexpr std::array kFloatTypes = {DType::kF32, DType::kBF16, DType::kF16};

// A declaration leaves indices, codes and 8-bit floats as they are.
bool IsDeclarable(DType dtype) { return std::ranges::count(kFloatTypes, dtype) > 0; }

}  // namespace

bool NarrowsStorage(const Numerics& numerics) {
  return !std::ranges::all_of(kFloatTypes,
                              [&](DType dtype) { return numerics.StoresExactly(dtype); });
}

MatrixView RoundLoaded(const Numerics& numerics, const Operation& load, const MatrixView& loaded) {
  const DType dtype = loaded.dtype;
  if (!IsDeclarable(dtype)) return loaded;
  if (numerics.StorageBits(dtype) == FractionBits(dtype) && !numerics.flushes_subnormals)
    return loaded;
  const MatrixView& tile = load.tiles[0];
  for (int64_t row = 0; row < load.arguments.rows; ++row)
    RoundOperands(numerics, dtype, loaded.Row(row), tile.Row(row), load.arguments.columns);
  return tile;
}

MatrixView RoundStored(const Numerics& numerics, const Operation& store) {
  const MatrixView& tile = store.tiles[0];
  const DType dtype = store.command.memory.region.dtype;
  if (!IsDeclarable(dtype) || numerics.StoresExactly(dtype)) return tile;
  const int64_t rows = store.arguments.rows;
  const int64_t columns = store.arguments.columns;
  thread_local std::vector<float> room;
  room.resize(rows * columns);
  const MatrixView rounded{reinterpret_cast<std::byte*>(room.data()), DType::kF32, columns * 4};
  for (int64_t row = 0; row < rows; ++row)
    Widen(tile.dtype, tile.Row(row), rounded.Floats(row), columns);
  RoundResults(numerics, dtype, room.data(), rows * columns);
  return rounded;
}

void RunNarrowProduct(const Numerics& numerics, const Operation& operation, const Gemm& gemm) {
  const int64_t origin = operation.arguments.origin;
  if (operation.tiles[kSpansTile].data == nullptr) {
    return MultiplyNarrowly(numerics, gemm,
                            {.position = origin, .end = operation.command.whole_depth});
  }
  // A key outside a row's span must not set the exponent of a block, so each run of rows with one
  // span is a product of its own.
  const int64_t group = operation.command.group;
  for (int64_t row = 0, next = 0; row < gemm.m; row = next) {
    const KeySpan whole = operation.WholeSpanOf(row);
    next = row + group;
    while (next < gemm.m && operation.WholeSpanOf(next) == whole) next += group;
    const KeySpan span = operation.SpanOf(row, gemm.k);
    Gemm part = gemm;
    part.m = next - row;
    part.k = span.end - span.begin;
    part.a = gemm.a.From(row, span.begin);
    part.b = gemm.b.From(span.begin);
    part.c = gemm.c.From(row);
    MultiplyNarrowly(numerics, part,
                     {.position = origin + span.begin, .begin = whole.begin, .end = whole.end});
  }
}

}  // namespace npukit::sim
