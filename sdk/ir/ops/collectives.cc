// Ops that combine the values of all chips.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

constexpr Feature kMultiChip{"multi_chip"};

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
          .shape_rule = SameShape,
          .operands = {kX},
          .features = {kMultiChip},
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
