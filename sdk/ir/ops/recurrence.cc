// Mixers that keep one state of a fixed size for each sequence.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> GatedDeltaRule(const Node& node, OperandTypes in) {
  const TensorType& pool = *in[0];
  const TensorType& q = *in[1];
  if (pool.dtype != DType::kF32 || node.type.dtype != DType::kF32 || pool.rank() != 4)
    return InvalidArgument("pool and the result must be f32[P,H,D,V]");
  if (q.rank() != 4 || in[2]->shape != q.shape || q.dim(3) != pool.dim(2) ||
      pool.dim(1) % q.dim(2) != 0) {
    return InvalidArgument("q and k must be [B,T,G,D], with H a multiple of G");
  }
  const Shape gates = {q.dim(0), q.dim(1), pool.dim(1)};
  if (in[3]->shape != Shape{q.dim(0), q.dim(1), pool.dim(1), pool.dim(3)} ||
      in[4]->shape != gates || in[5]->shape != gates) {
    return InvalidArgument("v must be [B,T,H,V], and decay and beta [B,T,H]");
  }
  for (const TensorType* list : in.subspan(6)) {
    if (list->shape != Shape{q.dim(0)})
      return InvalidArgument("sources, targets and lengths must be [B]");
  }
  return pool.shape;
}

TensorType Outputs(const Graph& graph, const Node& node) {
  return {DType::kF32, graph.type(node.operands[3]).shape};
}

}  // namespace

template <>
OpDefinition Define<Op::kGatedDeltaRule>() {
  return {.name = "gated_delta_rule",
          .result = kRounded,
          .shape_rule = GatedDeltaRule,
          .operands = {{.name = "pool", .may_be_state = true},
                       {"q"},
                       {"k"},
                       {"v"},
                       {"decay"},
                       {"beta"},
                       {"sources", kIndex},
                       {"targets", kIndex},
                       {"lengths", kIndex}},
          .features = {{"recurrence", 2}},
          .further_results = {{.name = "outputs", .type = Outputs, .computed = true}},
          .updates_state = true};
}

}  // namespace npukit
