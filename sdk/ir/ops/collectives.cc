// Ops that combine the values of all chips.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr Feature kMultiChip{"multi_chip"};

absl::StatusOr<Shape> AllReduce(const Node& node, OperandTypes in) {
  if (in[1] != nullptr && (in[0]->rank() == 0 || in[1]->rank() != 2 ||
                           in[1]->dim(0) * in[0]->dim(-1) != in[0]->elements())) {
    return InvalidArgument("routes must be [R,C], for the R rows of x");
  }
  return in[0]->shape;
}

bool HasRoutes(const Node& node, OperandTypes in) { return in[1] != nullptr; }

absl::StatusOr<Shape> AllGather(const Node& node, OperandTypes in) {
  if (in[0]->rank() == 0 || node.Int("chips") > kMaxChips) {
    return InvalidArgument("x needs an axis, and chips is at most ", kMaxChips);
  }
  Shape shape = in[0]->shape;
  shape.back() *= node.Int("chips");
  return shape;
}

}  // namespace

template <>
OpDefinition Define<Op::kAllReduce>() {
  return {.name = "all_reduce",
          .result = kRounded,
          .shape_rule = AllReduce,
          .operands = {kX, {.name = "routes", .kind = kIndex, .optional = true, .op_set = 2}},
          .features = {kMultiChip, {"experts", 2, HasRoutes}},
          .collective = true};
}

template <>
OpDefinition Define<Op::kAllGather>() {
  return {.name = "all_gather",
          .result = kMoved,
          .shape_rule = AllGather,
          .operands = {kX},
          .attributes = {{"chips", 1}},
          .features = {kMultiChip},
          .collective = true};
}

}  // namespace npukit
