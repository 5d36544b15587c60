// Ops that treat each element alone.

#include "conformance/reference/ops/family.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kCast>(const Node& node, Operands in) {
  return Wide(in[0]);
}

template <>
absl::StatusOr<Results> Evaluate<Op::kAdd>(const Node& node, Operands in) {
  return Wide(in[0]).add(Wide(in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kSub>(const Node& node, Operands in) {
  return Wide(in[0]).sub(Wide(in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kMul>(const Node& node, Operands in) {
  return Wide(in[0]).mul(Wide(in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kDiv>(const Node& node, Operands in) {
  return Wide(in[0]).div(Wide(in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kAffine>(const Node& node, Operands in) {
  return Wide(in[0]).mul(node.Float("scale")).add(node.Float("shift"));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kActivation>(const Node& node, Operands in) {
  return Activate(node, Wide(in[0]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kGated>(const Node& node, Operands in) {
  return Activate(node, Wide(in[0])).mul(Wide(in[1]));
}

template <>
absl::StatusOr<Results> Evaluate<Op::kUnary>(const Node& node, Operands in) {
  const at::Tensor x = Wide(in[0]);
  switch (*UnaryFunctionNamed(node.String("function"))) {
    case UnaryFunction::kSin:
      return x.sin();
    case UnaryFunction::kCos:
      return x.cos();
    case UnaryFunction::kExp:
      return x.exp();
    case UnaryFunction::kLog:
      return x.log();
    case UnaryFunction::kSqrt:
      break;
  }
  return x.sqrt();
}

}  // namespace npukit::reference
