// A command as the executor hands it to a unit, and one row of it as a vector routine sees it.
#ifndef NPUKIT_SIMULATOR_EXECUTION_OPERATION_H_
#define NPUKIT_SIMULATOR_EXECUTION_OPERATION_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "simulator/execution/functions.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/product.h"
#include "simulator/kernels/rows.h"

namespace npukit::sim {

// A command with its registers and tiles resolved. An absent tile has no data.
struct Operation {
  const Kernel& kernel;
  const Command& command;
  const Arguments<int64_t>& arguments;
  const std::array<MatrixView, kMaxTiles>& tiles;

  // All the keys that the spans tile gives a row.
  KeySpan WholeSpanOf(int64_t row) const {
    const std::byte* entry = tiles[kSpansTile].Row(row / command.group);
    return kernel.span_limits.Clamp(ReadIndex(entry, 0), ReadIndex(entry, 1));
  }

  // Which of `count` keys from `origin` the spans tile gives a row. All, if there is no such tile.
  KeySpan SpanOf(int64_t row, int64_t count) const {
    if (tiles[kSpansTile].data == nullptr) return {0, count};
    const KeySpan span = WholeSpanOf(row);
    const int64_t begin = std::clamp<int64_t>(span.begin - arguments.origin, 0, count);
    return {begin, std::clamp(span.end - arguments.origin, begin, count)};
  }
};

// As a shift, it changes nothing, not even the sign of a zero.
inline constexpr float kNoShift = -0.f;

class VectorRow {
 public:
  VectorRow(const Operation& operation, const Functions& functions, int64_t index, float* spare)
      : operation(operation),
        command(operation.command),
        functions(functions),
        index(index),
        count(operation.arguments.columns),
        out(operation.tiles[0].Floats(index)),
        spare(spare) {}

  // A row of a tile as f32: in place if it is f32, and otherwise widened into `room`.
  const float* Read(int tile, int64_t row, float* room, int64_t columns = 0) const {
    const MatrixView& view = operation.tiles[tile];
    if (view.dtype == DType::kF32) return view.Floats(row);
    // A narrow tile is most likely a view of memory.
    if (row > 0) Prefetch(view.Row(row + kRowsAhead), std::min(2 * count, kShortRow));
    Widen(view.dtype, view.Row(row), room, columns > 0 ? columns : count);
    return room;
  }

  // This row of t1, which may then lie in `out`.
  const float* Input() const { return Read(1, index, out); }

  // Combines `x` with a row of a tile into `out`, if the tile is present. Returns where the result
  // is.
  const float* Apply(Arithmetic op, const float* x, int tile, int64_t row) const {
    if (operation.tiles[tile].data == nullptr) return x;
    Combine(op, x, Read(tile, row, spare), out, count);
    return out;
  }

  // The columns that a tile has room for.
  int64_t WidthOf(int tile) const {
    return operation.kernel.rings[command.tiles[tile].ring].columns;
  }

  const Operation& operation;
  const Command& command;
  const Functions& functions;
  const int64_t index;
  const int64_t count;  // Of elements.
  float* const out;     // This row of t0.
  float* const spare;   // Room for `count` floats.
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_OPERATION_H_
