// Ops that treat each element alone.
#include "simulator/codegen/ops/elementwise.h"

#include <algorithm>
#include <cstring>

#include "simulator/codegen/strided_map.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// An activation without a cost must not compile.
#pragma GCC diagnostic error "-Wswitch"

InstructionMix MixOf(Activation activation) {
  switch (activation) {
    case Activation::kNone:
      return {};
    case Activation::kRelu:
      return {.arithmetic = 1};
    case Activation::kTanh:
    case Activation::kSigmoid:
      return {.transcendental = 1};
    case Activation::kSilu:
      return {.arithmetic = 1, .transcendental = 1};
    case Activation::kQuickGelu:
      return {.arithmetic = 2, .transcendental = 1};
    case Activation::kGelu:
      return {.arithmetic = 3, .transcendental = 1};
    case Activation::kGeluTanh:
      break;
  }
  return {.arithmetic = 5, .transcendental = 1};
}

InstructionMix ActivateCost(const Command& command) {
  InstructionMix mix = MixOf(command.activation);
  mix.arithmetic = std::max(1, mix.arithmetic + command.has(2) + command.has(3) + command.has(4));
  return mix;
}

constexpr InstructionMix kOneStep{.arithmetic = 1};

void RunZero(const VectorRow& row) {
  std::memset(row.out, 0, row.count * SizeOf(row.operation.tiles[0].dtype));
}

void RunAffine(const VectorRow& row) {
  ScaleShift(row.Input(), row.command.scale, row.command.shift, row.out, row.count);
}

void RunActivate(const VectorRow& row) {
  row.functions.Activate(row.command.activation, row.Apply(Arithmetic::kAdd, row.Input(), 2, 0),
                         row.out, row.count);
  row.Apply(Arithmetic::kMul, row.out, 3, row.index);
  row.Apply(Arithmetic::kAdd, row.out, 4, row.index);
}

void RunUnary(const VectorRow& row) {
  row.functions.Unary(*row.command.function, row.Input(), row.out, row.count);
}

template <Arithmetic kOp>
void RunBinary(const VectorRow& row) {
  row.Apply(kOp, row.Input(), 2, row.index);
}

}  // namespace

namespace routines {

constexpr VectorRoutine kZero("zero", Fixed<kOneStep>, RunZero);
constexpr VectorRoutine kAffine("affine", Fixed<kOneStep>, RunAffine);
constexpr VectorRoutine kActivate("activate", ActivateCost, RunActivate);
constexpr VectorRoutine kUnary("unary", Fixed<InstructionMix{.transcendental = 1}>, RunUnary);
constexpr VectorRoutine kAdd("add", Fixed<kOneStep>, RunBinary<Arithmetic::kAdd>);
constexpr VectorRoutine kSub("sub", Fixed<kOneStep>, RunBinary<Arithmetic::kSub>);
constexpr VectorRoutine kMul("mul", Fixed<kOneStep>, RunBinary<Arithmetic::kMul>);
constexpr VectorRoutine kDiv("div", Fixed<InstructionMix{.arithmetic = 1, .transcendental = 1}>,
                             RunBinary<Arithmetic::kDiv>);
constexpr VectorRoutine kMax("max", Fixed<kOneStep>, RunBinary<Arithmetic::kMax>);

}  // namespace routines

template <>
void Lower<Op::kCast>(Lowering& op) {
  LowerCopy(op);
}

template <>
void Lower<Op::kAdd>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kAdd});
}

template <>
void Lower<Op::kSub>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kSub});
}

template <>
void Lower<Op::kMul>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kMul});
}

template <>
void Lower<Op::kDiv>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kDiv});
}

template <>
void Lower<Op::kAffine>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kAffine,
                   .scale = static_cast<float>(op.node.Float("scale")),
                   .shift = static_cast<float>(op.node.Float("shift"))});
}

template <>
void Lower<Op::kActivation>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kActivate, .activation = op.activation()});
}

template <>
void Lower<Op::kGated>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kActivate, .activation = op.activation()}, {1, 3});
}

template <>
void Lower<Op::kUnary>(Lowering& op) {
  MapOperands(op, {.routine = &routines::kUnary,
                   .function = UnaryFunctionNamed(op.node.String("function"))});
}

}  // namespace npukit::sim
