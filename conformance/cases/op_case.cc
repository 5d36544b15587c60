#include "conformance/cases/op_case.h"

#include <algorithm>

#include "conformance/cases/random.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

Operand Draw(const OperandRecipe& recipe, DType precision, Random& random) {
  if (!recipe.shape) return {};
  const TensorType type{recipe.dtype.value_or(precision), *recipe.shape};
  std::vector<double> values(type.elements());
  for (double& value : values) {
    value = type.dtype == DType::kU8 ? random.Below(recipe.limit)
                                     : random.Normal() * recipe.deviation + recipe.mean;
  }
  std::ranges::copy(recipe.leading, values.begin());
  for (const auto& [start, count] : recipe.poisoned) std::fill_n(&values[start], count, kNan);
  Tensor tensor = Tensor::Uninitialized(type);
  ConvertElements(DType::kF64, values.data(), type.dtype, tensor.mutable_bytes().data(),
                  type.elements());
  return {tensor, recipe.kind};
}

OpProblem Draw(const OpRecipe& recipe, const Trial& trial) {
  Node node{.op = recipe.op,
            .attributes = recipe.attributes,
            .type = {recipe.result.value_or(trial.precision)}};
  FillDefaults(node);
  Random random(trial.seed);
  OpProblem problem = OpProblem::Of(node, {});
  for (const OperandRecipe& operand : recipe.operands) {
    problem.operands.push_back(Draw(operand, trial.precision, random));
  }
  problem.operands.resize(std::max(problem.operands.size(), node.operands.size()));
  if (IsCollective(recipe.op)) problem.chips = static_cast<int>(problem[0].dim(0));
  return problem;
}

std::string FeatureOf(const OpRecipe& recipe) {
  switch (recipe.op) {
    case Op::kQuantizedLinear:
      return absl::StrCat("w", std::get<int64_t>(recipe.attributes.at("bits")), "a16");
    case Op::kConv:
    case Op::kPool:
    case Op::kUpsample:
    case Op::kGroupNorm:
    case Op::kBatchNorm:
      return "convolution";
    case Op::kUnary:
      return "scalar_math";
    case Op::kCast:
      return recipe.operands[0].dtype == DType::kI32 ? "scalar_math" : "";
    default:
      return IsCollective(recipe.op) ? "multi_chip" : "";
  }
}

}  // namespace

OperandRecipe OperandRecipe::As(DType type) const {
  OperandRecipe recipe = *this;
  recipe.dtype = type;
  return recipe;
}

OperandRecipe OperandRecipe::StartingWith(std::vector<double> values) const {
  OperandRecipe recipe = *this;
  recipe.leading = std::move(values);
  return recipe;
}

OperandRecipe OperandRecipe::Poison(int64_t start, int64_t count) const {
  OperandRecipe recipe = *this;
  recipe.poisoned.emplace_back(start, count);
  return recipe;
}

OperandRecipe Input(Shape shape, double deviation, double mean) {
  return {std::move(shape), deviation, mean};
}

OperandRecipe Weight(Shape shape, double deviation, double mean) {
  return {std::move(shape), deviation, mean, Op::kWeight};
}

OperandRecipe Pool(Shape shape) { return {.shape = std::move(shape), .kind = Op::kState}; }

OperandRecipe Indices(Shape shape, std::vector<double> values) {
  return {.shape = std::move(shape), .dtype = DType::kI32, .leading = std::move(values)};
}

OperandRecipe Codes(Shape shape, int limit) {
  return {.shape = std::move(shape), .kind = Op::kWeight, .dtype = DType::kU8, .limit = limit};
}

Case MakeOpCase(const OpRecipe& recipe) {
  const auto draw = [recipe](const Trial& trial) { return Draw(recipe, trial); };
  return {
      .name = absl::StrCat("op/", NameOf(recipe.op), "/", recipe.variant),
      .feature = FeatureOf(recipe),
      .run = [draw](const Plugin& device, const Trial& trial) -> absl::StatusOr<TensorMap> {
        NPUKIT_ASSIGN_OR_RETURN(const Tensor y, SolveGuarded(device, draw(trial)));
        return TensorMap{{"y", y}};
      },
      .judge = [draw](const Plugin& reference, const Trial& trial,
                      TensorMap outputs) { return JudgeOp(reference, draw(trial), outputs["y"]); },
      .problem = draw};
}

std::vector<Case> OpCases() {
  std::vector<Case> cases;
  for (const auto& recipes : {TensorOpRecipes(), AttentionOpRecipes(), ImageOpRecipes()}) {
    for (const OpRecipe& recipe : recipes) cases.push_back(MakeOpCase(recipe));
  }
  return cases;
}

}  // namespace npukit::conformance
