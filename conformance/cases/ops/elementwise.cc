// Cases for the ops that treat each element alone.
#include <numbers>
#include <utility>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddElementwise(Recipes& recipes) {
  // Ties and near ties of bf16 and f16, the edge of f16's range, and its subnormals.
  const std::vector<double> edges = {257, 259, -257, 257.001, 2049, 2051, -2051, 65519, 65520, -1e6,
                                     0x1p-24, 0x1p-25, 0x3p-25, 1e-6, kInf, -kInf, kNan, -0.0};
  recipes.insert(recipes.end(), {
      {kCast, "narrow", {Input({5, 131}).As(kF32).StartingWith(edges)}},
      {kCast, "widen", {Input({5, 131}).StartingWith(edges)}, {}, kF32},
      {kAdd, "mixed_types", {Input({3, 67}, 100).As(kF32), Input({3, 67})}, {}, kF32},
      {kAdd, "scalars", {Input({}), Input({})}},
      {kAdd, "large", {Input({257, 1031}), Input({257, 1031})}},
      {kAffine, "ragged", {Input({7, 67})}, {{"scale", -11.3137085}, {"shift", 0.3}}},
      {kAffine, "to_subnormal", {Input({131})}, {{"scale", 1e-6}}},
  });
  for (const Op op : {kAdd, kSub, kMul, kDiv}) {
    recipes.insert(recipes.end(), {
        {op, "ragged", {Input({3, 7, 67}), Input({3, 7, 67})}},
        {op, "row", {Input({9, 33}), Weight({33})}},
        {op, "broadcast_both", {Input({5, 1, 9}), Input({2, 1, 7, 1})}},
        {op, "special_values",
         {Input({33}).StartingWith({kInf, kInf, kNan, 1, 0, kInf, 1, 60000, -60000, 0x1p-24}),
          Input({33}).StartingWith({kInf, -kInf, 1, 0, 0, 0, kInf, 60000, 60000, 0x1p-23})}},
    });
  }
  const OperandRecipe sweep = Input({7, 131}, 3).StartingWith({0, -0.0, 1e-4, -1e-4, 12, -12, 100, -100, 6e4, -6e4});
  for (int i = 0; i <= static_cast<int>(Activation::kSigmoid); ++i) {
    const std::string name(NameOf(static_cast<Activation>(i)));
    recipes.push_back({kActivation, name, {name == "relu" ? sweep : sweep.Poison(20, 1)}, {{"activation", name}}});
  }
  for (const std::string name : {"silu", "gelu", "gelu_tanh", "relu"}) {
    recipes.push_back({kGated, name, {Input({5, 131}, 3), Input({5, 131})}, {{"activation", name}}});
  }
}

void AddScalarMath(Recipes& recipes) {
  const OperandRecipe angles = Input({7, 131}, 30).StartingWith({0, -0.0, 1e-4, std::numbers::pi, 999, -32768, kNan});
  const OperandRecipe positive = Input({7, 131}, 1, 3).StartingWith({0, 1, 1e-4, 6e4, -1, kInf, kNan});
  recipes.insert(recipes.end(), {
      {kUnary, "sin", {angles}, {{"function", "sin"}}},
      {kUnary, "cos", {angles}, {{"function", "cos"}}},
      {kUnary, "exp", {Input({7, 131}, 2).StartingWith({0, 10, -60, 100, -kInf, kInf, kNan})}, {{"function", "exp"}}},
      {kUnary, "log", {positive}, {{"function", "log"}}},
      {kUnary, "sqrt", {positive}, {{"function", "sqrt"}}},
      {kCast, "indices", {Indices({3, 3}, {0, 1, -1, 257, 259, 999, 2049, -2051, 16777216})}},
  });
}

void AddFloat8(Recipes& recipes) {
  // Ties, near ties and subnormals of both formats, and values at and past the ends of their ranges.
  const std::vector<double> edges = {17, 19, -17, 17.125, 9, 11, 0x1p-9, 0x1p-10, 0x3p-10, 0x1p-16, 0x1p-17, 0x3p-17,
                                     448, 464, 480, -1000, 57344, 61440, -65000, kInf, -kInf, kNan, -0.0};
  for (const DType format : {kF8E4M3, kF8E5M2}) {
    const std::string name(NameOf(format));
    recipes.push_back({kCast, "to_" + name, {Input({5, 131}, 20).StartingWith(edges)}, {}, format});
  }
  for (const DType format : {kF8E4M3, kF8E5M2, kF8E8M0}) {
    const std::string name(NameOf(format));
    recipes.push_back({kCast, "from_" + name, {EveryCode(format)}, {}, kF32});
  }
}

Spaces FamilySpaces() {
  const auto x = [](const Point& p, double deviation = 1) { return Input({p["rows"], p["columns"]}, deviation); };
  Spaces spaces = {
      {kCast, RowsAndColumns(), {}, [x](const Point& p) { return OpRecipe{.operands = {x(p)}}; }},
      {kCast, RowsAndColumns(), {{"format", {"f8_e4m3", "f8_e5m2"}}},
       [x](const Point& p) { return OpRecipe{.operands = {x(p)}, .result = DTypeNamed(p.levels.at("format"))}; }, "f8"},
      {kAffine, RowsAndColumns(), {{"scale", {"1.37", "1", "-0.0883883476"}}, {"shift", {"0", "-0.3"}}},
       [x](const Point& p) { return OpRecipe{.operands = {x(p)}}; }},
      {kActivation, RowsAndColumns(), {}, [x](const Point& p) { return OpRecipe{.operands = {x(p, 2)}}; }},
      {kGated, RowsAndColumns(), {}, [x](const Point& p) { return OpRecipe{.operands = {x(p, 2), x(p)}}; }},
      {kUnary, RowsAndColumns(), {}, [x](const Point& p) {
         if (p.Is("function", "log") || p.Is("function", "sqrt")) {
           return OpRecipe{.operands = {x(p).With([](int64_t, double value, Random&) { return 0.125 + value * value; })}};
         }
         return OpRecipe{.operands = {p.Is("function", "exp") ? x(p, 2) : x(p, 2).KeepingItsRange()}};
       }},
  };
  for (const Op op : {kAdd, kSub, kMul, kDiv}) {
    spaces.push_back({op, RowsAndColumns(), {{"second", {"full", "row", "column", "scalar"}}, {"order", {"plain", "swapped"}}},
                      [x](const Point& p) {
                        OpRecipe recipe{.operands = {x(p), x(p)}};
                        if (p.Is("second", "row")) recipe.operands[1] = Weight({p["columns"]});
                        if (p.Is("second", "column")) recipe.operands[1] = Input({p["rows"], 1});
                        if (p.Is("second", "scalar")) recipe.operands[1] = Weight({});
                        if (p.Is("order", "swapped")) std::swap(recipe.operands[0], recipe.operands[1]);
                        return recipe;
                      }});
  }
  return spaces;
}
// clang-format on

const OpFamilyCases kCases({AddElementwise, AddScalarMath, AddFloat8}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
