// Rotary position embeddings.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> RopeTable(const Node& node, OperandTypes in) {
  const TensorType& positions = *in[0];
  const TensorType& frequencies = *in[1];
  if (positions.rank() != 2 || frequencies.rank() != 2 ||
      (frequencies.dim(0) != 1 && frequencies.dim(0) != positions.dim(0))) {
    return InvalidArgument("positions must be [B,T] and frequencies [B or 1,F]");
  }
  return Shape{positions.dim(0), positions.dim(1), 2, frequencies.dim(1)};
}

absl::StatusOr<Shape> Rope(const Node& node, OperandTypes in) {
  const TensorType& x = *in[0];
  const TensorType& table = *in[1];
  if (x.rank() != 4 || table.rank() != 4 || 2 * table.dim(3) > x.dim(3) ||
      table.shape != Shape{x.dim(0), x.dim(1), 2, table.dim(3)}) {
    return InvalidArgument("x must be [B,T,H,D] and table [B,T,2,F], with 2F at most D");
  }
  return x.shape;
}

}  // namespace

template <>
OpDefinition Define<Op::kRopeTable>() {
  return {"rope_table",
          kRounded,
          RopeTable,
          {{"positions", kIndex}, {"frequencies"}},
          {{"scale", 1.0}}};
}

template <>
OpDefinition Define<Op::kRope>() {
  return {"rope", kRounded, Rope, {kX, {"table"}}};
}

}  // namespace npukit
