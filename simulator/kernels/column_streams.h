// The order in which a product of few rows reads the rows of a transposed b.
#ifndef NPUKIT_SIMULATOR_KERNELS_COLUMN_STREAMS_H_
#define NPUKIT_SIMULATOR_KERNELS_COLUMN_STREAMS_H_

#include <algorithm>
#include <cstdint>

#include "simulator/kernels/prefetch.h"
#include "simulator/kernels/product.h"

namespace npukit::sim {

// Cuts the columns of c into runs that are worked through side by side. A core's prefetcher follows
// each run on its own, and memory gives it nearly twice what it gives one run or adjacent rows.
class ColumnStreams {
 public:
  static constexpr int kCount = 4;
  static constexpr int64_t kPrefetchBytes = 512;

  ColumnStreams(int64_t begin, int64_t end)
      : begin_(begin), end_(end), steps_((end - begin + kCount - 1) / kCount) {}

  int64_t steps() const { return steps_; }

  // A stream that has run out repeats the last column.
  int64_t Column(int stream, int64_t step) const {
    return std::min(begin_ + stream * steps_ + step, end_ - 1);
  }

  // Asks for the start of each stream, which then arrives while a is prepared.
  void Prefetch(const MatrixView& b) const {
    for (int64_t offset = 0; offset < kPrefetchBytes; offset += kCacheLine) {
      for (int stream = 0; stream < kCount; ++stream)
        __builtin_prefetch(b.Row(Column(stream, 0)) + offset);
    }
  }

  // Puts one sum of each stream into a row of c.
  void Store(const Gemm& gemm, int64_t row, int64_t step, const float* sums) const {
    float* const c = gemm.c.Floats(row);
    for (int64_t column = begin_ + step; column < end_; column += steps_, ++sums)
      c[column] = gemm.accumulate ? c[column] + *sums : *sums;
  }

 private:
  int64_t begin_;
  int64_t end_;
  int64_t steps_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_COLUMN_STREAMS_H_
