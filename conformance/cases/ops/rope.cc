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
// clang-format on

const OpFamilyCases kCases({AddRope});

}  // namespace
}  // namespace npukit::conformance
