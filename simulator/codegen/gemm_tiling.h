// Chooses the tiles, loop order and residency of a matrix product by their cost.
#ifndef NPUKIT_SIMULATOR_CODEGEN_GEMM_TILING_H_
#define NPUKIT_SIMULATOR_CODEGEN_GEMM_TILING_H_

#include <cstdint>

#include "simulator/spec/spec.h"
#include "simulator/timing/costs.h"

namespace npukit::sim {

// `batch` products c[m,n] = a[m,k] x b[k,n].
struct GemmProblem {
  struct Operand {
    double element_bytes = 0;
    Channel channel = kDramChannel;
    bool constant = false;
  };

  int64_t batch = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t depth_step = 1;  // A tile that is not the whole depth is a multiple of this.
  DType precision = DType::kF32;
  NarrowTypes narrow;
  Operand a;
  Operand b;
  Operand c;

  // How many elements of a tile of `a` come from one element of memory.
  double a_reuse = 1;

  // Scratchpad bytes beside the operands': for each element of c, and for each of its columns.
  int64_t element_bytes = 0;
  int64_t column_bytes = 0;

  // Whether the columns must be the outer loop, since the number of rows is only a guess.
  bool columns_outer = false;

  // As in Padding.
  int64_t tap = 0;

  // Whether cores may take different parts of the depth, whose sums a second kernel adds.
  bool may_split_depth = false;

  // The first kernel of a product whose depth is cut into `parts`: a batch of shallower ones.
  GemmProblem SplitDepth(const Spec& spec, int64_t parts) const;
};

// The tiles of c are dealt to the cores in runs, in the order of the loops. If `k` is the whole
// depth, the operand of the outer loop stays in the scratchpad throughout the inner loop.
struct GemmTiling {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  bool rows_outer = true;
  int64_t cores = 1;

  // If not 0, the cores form a grid of this width instead. A row of it shares turns of the outer
  // loop and a column shares steps of the inner one, so each tile of an operand is multicast.
  int64_t grid_width = 0;

  // If more than 1, the rest describes the problem's SplitDepth.
  int64_t depth_parts = 1;

  // More than two where the scratchpad has room to fetch weights further ahead.
  int64_t a_slots = 2;
  int64_t b_slots = 2;
  int64_t c_slots = 2;
};

// If nothing fits the scratchpad, gives the smallest tiling.
GemmTiling ChooseGemmTiling(const Spec& spec, const GemmProblem& problem);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_GEMM_TILING_H_
