#include "conformance/cases/op_recipe.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "conformance/judge/op_judge.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

Tensor Draw(const OperandRecipe& recipe, const TensorType& type, Random& random) {
  std::vector<double> values(type.elements());
  for (double& value : values) {
    value = type.dtype == DType::kU8 ? random.Below(recipe.limit)
                                     : random.Normal() * recipe.deviation + recipe.mean;
  }
  for (const OperandRecipe::Change& change : recipe.changes) {
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = change(i, values[i], random);
  }
  std::ranges::copy(recipe.leading, values.begin());
  for (const auto& [start, count] : recipe.poisoned) std::fill_n(&values[start], count, kNan);
  Tensor tensor = Tensor::Uninitialized(type);
  ConvertElements(DType::kF64, values.data(), type.dtype, tensor.mutable_bytes().data(),
                  type.elements());
  if (recipe.every_code)
    std::iota(tensor.mutable_values<uint8_t>().begin(), tensor.mutable_values<uint8_t>().end(), 0);
  return tensor;
}

// `make` gives the elements of each operand that is present.
template <typename Make>
OpProblem Assemble(const OpRecipe& recipe, DType precision, Make make) {
  Node node{.op = recipe.op,
            .attributes = recipe.attributes,
            .type = {recipe.result.value_or(precision)}};
  FillDefaults(node);
  OpProblem problem = OpProblem::Of(node, {});
  for (const OperandRecipe& operand : recipe.operands) {
    Operand& made = problem.operands.emplace_back();
    if (!operand.shape) continue;
    made = {make(operand, TensorType{operand.dtype.value_or(precision), *operand.shape}),
            operand.kind};
    if (operand.as_bytes) {
      made.value = Tensor::View({DType::kU8, *operand.shape}, made.value.bytes().data(),
                                std::make_shared<Tensor>(made.value));
    }
  }
  problem.operands.resize(std::max(problem.operands.size(), node.operands.size()));
  if (IsCollective(recipe.op)) problem.chips = static_cast<int>(problem[0].dim(0));
  return problem;
}

}  // namespace

OperandRecipe OperandRecipe::With(Change change) const {
  OperandRecipe recipe = *this;
  recipe.changes.push_back(std::move(change));
  return recipe;
}

OperandRecipe OperandRecipe::KeepingItsRange() const {
  OperandRecipe recipe = *this;
  recipe.keeps_its_range = true;
  return recipe;
}

OperandRecipe OperandRecipe::AsBytes() const {
  OperandRecipe recipe = *this;
  recipe.as_bytes = true;
  return recipe;
}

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

OperandRecipe EveryCode(DType type) {
  return {.shape = Shape{256}, .dtype = type, .every_code = true};
}

std::vector<double> Counting(int64_t first, int64_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

OpProblem DrawProblem(const OpRecipe& recipe, const Trial& trial) {
  Random random(trial.seed);
  return MadeStorable(Assemble(recipe, trial.precision,
                               [&](const OperandRecipe& operand, const TensorType& type) {
                                 return Draw(operand, type, random);
                               }),
                      trial.rules.numerics);
}

OpProblem SketchProblem(const OpRecipe& recipe, DType precision) {
  return Assemble(recipe, precision, [](const OperandRecipe&, const TensorType& type) {
    static constexpr double kNothing = 0;
    return Tensor::View(type, &kNothing, nullptr);
  });
}

std::string FeatureOf(const OpRecipe& recipe) {
  const absl::StatusOr<Graph> graph = GraphOf(SketchProblem(recipe, DType::kF32));
  CHECK_OK(graph) << recipe.variant;
  const std::vector<Feature> features =
      FeaturesOf(*graph, *std::ranges::find(graph->nodes, recipe.op, &Node::op));
  return absl::StrJoin(features, "+",
                       [](std::string* out, const Feature& each) { *out += each.name; });
}

}  // namespace npukit::conformance
