// What the lowering of an op sees, and the tiling that the simple ops share.
#ifndef NPUKIT_SIMULATOR_CODEGEN_LOWERING_H_
#define NPUKIT_SIMULATOR_CODEGEN_LOWERING_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sdk/ir/graph.h"
#include "simulator/codegen/assembler.h"
#include "simulator/codegen/placement.h"
#include "simulator/isa/program.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

struct Lowering {
  const Spec& spec;
  const Graph& graph;
  const Node& node;
  std::vector<Region> operands;
  Region result;
  std::vector<Region> further_results;
  std::deque<Assembler> kernels;
  Placement* placement = nullptr;  // For room between the op's kernels.

  const TensorType& type(int operand) const { return graph.type(node.operands[operand]); }
  Activation activation() const { return *ActivationNamed(node.String("activation")); }

  // The windows of a `conv` or a `pool` over its first operand, with `channels` to a tap.
  Patches Windows(int64_t channels) const;

  Assembler& AddKernel() { return kernels.emplace_back(); }
};

// Adds the kernels of one op. Its family's file in ops/ specializes this.
template <Op kOp>
void Lower(Lowering& op);

// `layers` matrices of `rows` by `columns`, to be cut into tiles.
struct Grid {
  int64_t layers = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t column_step = 1;  // A tile's width is a multiple of this.
};

// Cuts a grid into tiles that keep the cores busy and take a small part of the scratchpad.
class GridTiling {
 public:
  GridTiling(const Spec& spec, const Grid& grid);

  // The shape of a tile, as a ring of f32.
  TileRing Ring(std::string_view name) const {
    return {.name = name, .rows = rows_, .columns = columns_, .slots = slots_};
  }

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }

  void ForEachTile(Assembler& a,
                   absl::FunctionRef<void(Scalar layer, Piece rows, Piece columns)> body) const;

 private:
  Grid grid_;
  int64_t cores_;
  int64_t rows_;
  int64_t columns_;
  int64_t slots_;
};

// The arguments that address a tile of a row-major matrix with `pitch` elements to a row.
Arguments<Scalar> TileAt(Piece rows, Piece columns, int64_t pitch, Scalar base = 0);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_LOWERING_H_
