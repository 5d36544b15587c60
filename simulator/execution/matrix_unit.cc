#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "simulator/execution/narrow_units.h"
#include "simulator/execution/units.h"
#include "simulator/kernels/rows.h"

namespace npukit::sim {
namespace {

// Less than this is not worth handing to another thread. It counts multiplications, with the
// reading of a weight as eight.
constexpr int64_t kSharedWork = 1 << 18;

constexpr int64_t kRowsCheapToWiden = 8;

void MultiplyInParts(const Gemm& gemm, ThreadPool& pool, int thread) {
  const int64_t parts = std::min<int64_t>(
      {pool.useful_parts(), (gemm.m + 8) * gemm.n * gemm.k / kSharedWork, gemm.n / kColumnStep});
  // Each part widens all of a again, so many rows are divided only for a thread that waits already.
  if (parts < 2 || (gemm.m > kRowsCheapToWiden && !pool.has_idle_thread()))
    return Multiply(gemm, 0, gemm.n);
  const int64_t width = RoundUp(CeilDiv(gemm.n, parts), kColumnStep);
  pool.Share(
      CeilDiv(gemm.n, width),
      [&](int64_t part, int) {
        Multiply(gemm, part * width, std::min(gemm.n, (part + 1) * width));
      },
      thread);
}

// A row's weights outside its span are zeros, which is enough unless they meet an infinity or a
// NaN. Every row sees the keys in `common`.
bool MasksMatter(const Gemm& gemm, KeySpan common) {
  float values[256];
  for (int64_t key = 0; key < gemm.k; ++key) {
    if (key >= common.begin && key < common.end) continue;
    for (int64_t i = 0; i < gemm.n; i += std::ssize(values)) {
      const int64_t count = std::min(std::ssize(values), gemm.n - i);
      Widen(gemm.b.dtype, gemm.b.From(key, i).data, values, count);
      if (!std::isfinite(Sum(values, count))) return true;
    }
  }
  return false;
}

// Gives the bits that finite values would: the product still runs over the whole depth, but on a
// copy of b whose rows outside the span are zeros.
void MultiplyMasked(const Operation& operation, const Gemm& gemm) {
  std::vector<float> masked;
  for (int64_t row = 0; row < gemm.m; row += operation.command.group) {
    const KeySpan span = operation.SpanOf(row, gemm.k);
    if (span.begin == span.end) continue;
    masked.assign(gemm.k * gemm.n, 0);
    Gemm part = gemm;
    part.m = operation.command.group;
    part.a = gemm.a.From(row);
    part.b = {reinterpret_cast<std::byte*>(masked.data()), DType::kF32, gemm.n * 4};
    part.c = gemm.c.From(row);
    for (int64_t key = span.begin; key < span.end; ++key) {
      Widen(gemm.b.dtype, gemm.b.Row(key), part.b.Floats(key), gemm.n);
    }
    Multiply(part, 0, gemm.n);
  }
}

MatrixView Widened(const MatrixView& source, int64_t rows, int64_t columns,
                   std::vector<float>& room) {
  room.resize(rows * columns);
  const MatrixView wide{reinterpret_cast<std::byte*>(room.data()), DType::kF32, columns * 4};
  for (int64_t row = 0; row < rows; ++row)
    Widen(source.dtype, source.Row(row), wide.Floats(row), columns);
  return wide;
}

bool Continues(const Gemm& first, const Gemm& next) {
  const auto at = [](const MatrixView& view, const MatrixView& start, int64_t bytes) {
    return view.data == start.data + bytes && view.pitch == start.pitch &&
           view.dtype == start.dtype;
  };
  const int64_t row_bytes =
      first.bits != 0 ? first.k * first.bits / 8 : first.k * SizeOf(first.b.dtype);
  return next.accumulate && next.m == first.m && next.n == first.n && next.transposed &&
         first.transposed && next.bits == first.bits && next.group == first.group &&
         (first.bits == 0 || next.origin == first.origin + first.k) && at(next.c, first.c, 0) &&
         at(next.a, first.a, first.k * SizeOf(first.a.dtype)) && at(next.b, first.b, row_bytes) &&
         at(next.scales, first.scales, 0) && at(next.zero_points, first.zero_points, 0);
}

}  // namespace

bool MatrixUnit::IsCopy(const MatrixView& tile) const {
  const std::less<> less;
  return !less(tile.data, scratchpad_.data()) &&
         less(tile.data, std::to_address(scratchpad_.end()));
}

void MatrixUnit::Finish() {
  if (waiting_) MultiplyInParts(*waiting_, pool_, thread_);
  waiting_.reset();
}

void MatrixUnit::Start(const Operation& operation) {
  const auto& [kernel, command, arguments, tiles] = operation;
  Gemm gemm{.m = arguments.rows,
            .n = arguments.columns,
            .k = arguments.depth,
            .a = tiles[1],
            .b = tiles[2],
            .c = tiles[0],
            .transposed = command.transposed,
            .accumulate = arguments.accumulate != 0,
            .bits = command.element != nullptr ? command.element->bits : 0,
            .group = command.group,
            .origin = arguments.origin,
            .scales = tiles[3],
            .zero_points = tiles[4],
            .block_rows = command.block_rows,
            .first_row = arguments.first_row};
  if (command.element != nullptr && command.element->floating)
    gemm.code_values = command.element->floating->values().data();
  // The host's kernels read no 8-bit floats, so they get a copy, which only lasts for this command.
  std::vector<float> widened;
  if (IsFloat8(gemm.b.dtype)) {
    gemm.b = Widened(gemm.b, gemm.transposed ? gemm.n : gemm.k, gemm.transposed ? gemm.k : gemm.n,
                     widened);
  }
  if (narrowing_ != nullptr) return RunNarrowProduct(*narrowing_, operation, gemm);
  if (tiles[kSpansTile].data != nullptr) {
    Finish();
    KeySpan common{0, gemm.k};
    int64_t end = 0;
    for (int64_t row = 0; row < gemm.m; row += command.group) {
      const KeySpan span = operation.SpanOf(row, gemm.k);
      common = {std::max(common.begin, span.begin), std::min(common.end, span.end)};
      end = std::max(end, span.end);
    }
    gemm.k = end;
    if (MasksMatter(gemm, common)) return MultiplyMasked(operation, gemm);
  }
  if (waiting_ && Continues(*waiting_, gemm)) {
    waiting_->k += gemm.k;
  } else {
    Finish();
    waiting_ = gemm;
  }
  // The next load may overwrite an operand that was copied in.
  if (!widened.empty() ||
      std::any_of(tiles.begin() + 1, tiles.end(), [&](const auto& tile) { return IsCopy(tile); }))
    Finish();
}

}  // namespace npukit::sim
