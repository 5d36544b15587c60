// Nodes that name a value and compute nothing: parameters, and the further results of an op.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

absl::StatusOr<Shape> Declared(const Node& node, OperandTypes in) { return node.type.shape; }

}  // namespace

template <>
OpDefinition Define<Op::kInput>() {
  return {"input", kDeclared, Declared};
}

template <>
OpDefinition Define<Op::kWeight>() {
  return {"weight", kDeclared, Declared, {}, {{"sharded", 0}}};
}

template <>
OpDefinition Define<Op::kState>() {
  return {"state", kDeclared, Declared, {}, {{"sharded", 0}}};
}

template <>
OpDefinition Define<Op::kResult>() {
  return {"result",
          kDeclared,
          Declared,
          {{.name = "node", .kind = kAny, .may_be_state = true}},
          {{"index", 0}}};
}

}  // namespace npukit
