// The values that each unit of a core computes for one command.
#ifndef NPUKIT_SIMULATOR_EXECUTION_UNITS_H_
#define NPUKIT_SIMULATOR_EXECUTION_UNITS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "simulator/execution/thread_pool.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/kernels/gemm.h"

namespace npukit::sim {

// A command with its registers and tiles resolved. An absent tile has no data.
struct Operation {
  const Kernel& kernel;
  const Command& command;
  const Arguments<int64_t>& arguments;
  std::array<MatrixView, kMaxTiles> tiles = {};

  // Which of `count` keys from `origin` the spans tile gives a row. All, if there is no such tile.
  KeySpan SpanOf(int64_t row, int64_t count) const {
    if (tiles[kSpansTile].data == nullptr) return {0, count};
    const std::byte* entry = tiles[kSpansTile].Row(row / command.group);
    const KeySpan span = kernel.span_limits.Clamp(ReadIndex(entry, 0), ReadIndex(entry, 1));
    const int64_t begin = std::clamp<int64_t>(span.begin - arguments.origin, 0, count);
    return {begin, std::clamp(span.end - arguments.origin, begin, count)};
  }
};

// Returns where the first tile's values now are. Nothing writes a loaded tile or its source while
// its kernel runs, so where the layout allows, a load returns its source instead of copying it.
MatrixView RunTransfer(const Operation& operation, const AddressMap& memory, int chip, int chips);

void RunMatrix(const Operation& operation, ThreadPool& pool, int thread);

// Computes rows `begin` to `end`. For kSumRows those must be all the rows.
void RunVector(const Operation& operation, int64_t begin, int64_t end);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_UNITS_H_
