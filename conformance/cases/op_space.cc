#include "conformance/cases/op_space.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

constexpr int kNonzerosOfASparseRun = 8;

void SetAttribute(const AttributeDefinition& attribute, const std::string& level,
                  OpRecipe& recipe) {
  Attribute& value = recipe.attributes[std::string(attribute.name)] = level;
  if (std::holds_alternative<double>(attribute.default_value)) value = std::stod(level);
  if (std::holds_alternative<int64_t>(attribute.default_value)) value = int64_t{std::stoll(level)};
}

void Widen(const Point& point, OpRecipe& recipe) {
  if (point.Is(kTypes, kWideResult) && !recipe.result) recipe.result = DType::kF32;
  for (size_t i = 0; i < recipe.operands.size(); ++i) {
    OperandRecipe& operand = recipe.operands[i];
    if (point.Is(kTypes, i == 0 ? "wide_first" : "wide_rest") && !operand.dtype)
      operand.dtype = DType::kF32;
  }
}

}  // namespace

double PowerOfTwoBelow(double value) { return std::ldexp(1, std::ilogb(value)); }

bool Point::Is(const std::string& factor, std::string_view level) const {
  const auto found = levels.find(factor);
  return found != levels.end() && found->second == level;
}

OperandRecipe Point::Terms(const OperandRecipe& operand) const {
  if (!whole) return operand;
  return operand.With(
      [deviation = operand.deviation, unit = PowerOfTwoBelow(operand.deviation)](
          int64_t, double value, Random&) { return std::round(value / deviation) * unit; });
}

OperandRecipe Point::SparseTerms(const OperandRecipe& operand, int64_t depth) const {
  if (!whole) return operand;
  const double gain =
      PowerOfTwoBelow(std::sqrt(1.0 + static_cast<double>(depth) / kNonzerosOfASparseRun));
  return Terms(operand).With([depth, gain, unit = PowerOfTwoBelow(operand.deviation)](
                                 int64_t i, double value, Random& random) {
    if (i / depth % 3 != 1) return value;
    // The last terms, which a wrong tiling drops, weigh as much as all the others.
    if (i % depth >= depth - 2) return std::copysign(4 * gain * unit, value);
    return random.Below(depth) < kNonzerosOfASparseRun ? value * gain : 0;
  });
}

std::string OpSpace::Name() const {
  return absl::StrCat(NameOf(op), variant.empty() ? "" : "_", variant);
}

OpSpace OpSpace::Completed() const {
  const OpDefinition& definition = DefinitionOf(op);
  const OpRecipe usual = make(PointAt());
  OpSpace space = *this;
  for (const AttributeDefinition& attribute : definition.attributes) {
    if (attribute.choices.empty() || usual.attributes.contains(attribute.name)) continue;
    space.factors.push_back(
        {std::string(attribute.name), {attribute.choices.begin(), attribute.choices.end()}});
  }
  for (size_t i = 0; i < std::min(usual.operands.size(), definition.operands.size()); ++i) {
    // Codes cannot do without their scales.
    if (!definition.operands[i].optional || !usual.operands[i].shape ||
        definition.operands[i].kind == OperandDefinition::Kind::kScale)
      continue;
    space.factors.push_back(
        {std::string(definition.operands[i].name), {std::string(kPresent), std::string(kAbsent)}});
  }
  if (definition.result != OpDefinition::Result::kMoved) {
    space.factors.push_back({kTypes, {"plain", std::string(kWideResult), "wide_first"}});
    if (usual.operands.size() > 1) space.factors.back().levels.emplace_back("wide_rest");
  }
  return space;
}

Point OpSpace::PointAt(int64_t Dimension::* size) const {
  Point point;
  for (const Dimension& dimension : dimensions) point.sizes[dimension.name] = dimension.*size;
  for (const Factor& factor : factors) point.levels[factor.name] = factor.levels[0];
  return point;
}

OpRecipe OpSpace::RecipeAt(const Point& point) const {
  const OpDefinition& definition = DefinitionOf(op);
  OpRecipe recipe = make(point);
  recipe.op = op;
  recipe.variant = Name();
  for (const auto& [name, level] : point.levels) {
    if (const AttributeDefinition* attribute = definition.FindAttribute(name))
      SetAttribute(*attribute, level, recipe);
  }
  for (size_t i = 0; i < std::min(recipe.operands.size(), definition.operands.size()); ++i) {
    if (point.Is(std::string(definition.operands[i].name), kAbsent)) recipe.operands[i] = {};
  }
  Widen(point, recipe);
  return recipe;
}

}  // namespace npukit::conformance
