// Cases for rotary position embeddings.
#include <cmath>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

OperandRecipe Frequencies(int64_t rows, int64_t count) {
  std::vector<double> values = Counting(0, rows * count);
  for (double& value : values) value = std::pow(10000, -value / (rows * count));
  return Weight({rows, count}).As(kF32).StartingWith(values);
}

// clang-format off
void AddRope(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kRopeTable, "from_zero", {Indices({1, 37}, Counting(0, 37)), Frequencies(1, 9)}, {}, kF32},
      {kRopeTable, "later_chunk", {Indices({2, 16}, Counting(128, 32)), Frequencies(1, 16)}},
      {kRopeTable, "far_positions", {Indices({1, 5}, {2049, 4097, 32771, 100003, 131071}), Frequencies(1, 32)}, {}, kF32},
      {kRopeTable, "scaled_per_row", {Indices({3, 1}, {5, 300, 41}), Frequencies(3, 5)}, {{"scale", 1.2}}, kF32},
      {kRope, "ragged", {Input({2, 7, 3, 18}), Input({2, 7, 2, 9})}},
      {kRope, "wide_table", {Input({1, 33, 4, 64}), Input({1, 33, 2, 32}).As(kF32)}},
      {kRope, "partial", {Input({3, 1, 2, 21}), Input({3, 1, 2, 5}).As(kF32)}},
  });
}

Spaces FamilySpaces() {
  const Dimension batch = {"batch", 2, 1, 512};
  const Dimension tokens = {"tokens", 7, 2, 65536};
  const Dimension pairs = {"pairs", 9, 2, 256};
  return {
      {kRopeTable, {batch, tokens, pairs, {"position", 40, 40, 1 << 20, 1, 0}},
       {{"scale", {"1", "1.19"}}, {"frequency_rows", {"one", "each"}}}, [](const Point& p) {
         const OperandRecipe positions = Indices({p["batch"], p["tokens"]}, {}).With(
             [tokens = p["tokens"], first = p["position"] - 1](int64_t i, double, Random&) { return first + i % tokens + i / tokens % 7 * 3; });
         // From 1 down, by a rule that needs no libm.
         const OperandRecipe frequencies = Weight({p.Is("frequency_rows", "one") ? 1 : p["batch"], p["pairs"]}).As(kF32).With(
             [pairs = p["pairs"]](int64_t i, double value, Random&) { return i == 0 ? 1 : std::ldexp(0.7 + value / 16, -(i % pairs * 16 / pairs)); });
         return OpRecipe{.operands = {positions, frequencies.KeepingItsRange()}};
       }},
      {kRope, {batch, tokens, {"heads", 3, 1, 128}, pairs}, {{"rotated", {"all", "part"}}}, [](const Point& p) {
         const int64_t size = 2 * p["pairs"] + (p.Is("rotated", "all") ? 0 : p["pairs"] / 4 + 1);
         return OpRecipe{.operands = {Input({p["batch"], p["tokens"], p["heads"], size}), Input({p["batch"], p["tokens"], 2, p["pairs"]})}};
       }},
  };
}
// clang-format on

const OpFamilyCases kCases({AddRope}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
