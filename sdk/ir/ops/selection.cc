// Ops that choose among elements by their values.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> TopK(const Node& node, OperandTypes in) {
  const int64_t k = node.Int("k");
  if (in[0]->rank() == 0 || k < 1 || k > in[0]->dim(-1) || in[0]->dim(-1) > INT32_MAX)
    return InvalidArgument("k is ", k, "; x must be [...,N], with k from 1 to N and N below 2^31");
  Shape shape = in[0]->shape;
  shape.back() = k;
  return shape;
}

TensorType Indices(const Graph& graph, const Node& node) { return {DType::kI32, node.type.shape}; }

absl::StatusOr<Shape> GatherElements(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0 || in[1]->rank() == 0) return InvalidArgument("both need an axis");
  Shape shape = in[0]->shape;
  shape.back() = in[1]->dim(-1);
  if (in[1]->rank() > 1 && in[1]->shape != shape)
    return InvalidArgument("with x [...,N], indices must be [...,J] or [J]");
  return shape;
}

}  // namespace

template <>
OpDefinition Define<Op::kSelect>() {
  return {"select", kConverted, Broadcast, {{"condition"}, {"a"}, {"b"}}, {}, {{"select", 2}}};
}

template <>
OpDefinition Define<Op::kTopK>() {
  return {.name = "top_k",
          .result = kMoved,
          .shape_rule = TopK,
          .operands = {kX},
          .attributes = {{"k", 1}, {"order", "descending", {"descending", "ascending"}}},
          .features = {{"top_k", 2}},
          .further_results = {{"indices", Indices}}};
}

template <>
OpDefinition Define<Op::kGatherElements>() {
  return {"gather_elements",         kMoved, GatherElements,
          {kX, {"indices", kIndex}}, {},     {{"gather_elements", 2}}};
}

}  // namespace npukit
