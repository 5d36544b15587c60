// What the lowerings of all matrix products share.
#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_PRODUCTS_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_PRODUCTS_H_

#include "simulator/codegen/gemm_tiling.h"
#include "simulator/codegen/lowering.h"

namespace npukit::sim {

// The format of the codes that the op's second operand holds, or null if it holds floats.
const ElementFormat* CodesOf(const Lowering& op);

// The types and the places of the first two operands and of the result, and the depth.
GemmProblem DescribeProduct(const Lowering& op);

// The rows of the scales that serve some columns of the result.
Piece ScaleRows(Piece columns, int64_t block_rows);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_PRODUCTS_H_
