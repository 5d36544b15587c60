// Cases for the ops that change the size of an image.

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddPixels(Recipes& recipes) {
  for (const std::string reduction : {"max", "mean"}) {
    const auto add = [&](const char* variant, const OperandRecipe& x, Shape window, Shape stride, Shape padding) {
      recipes.push_back({kPool, reduction + "_" + variant, {x},
                         {{"reduction", reduction}, {"window", window}, {"stride", stride}, {"padding", padding}}});
    };
    add("halving", Input({2, 9, 12, 67}), {2, 2}, {2, 2}, {0, 0, 0, 0});
    add("negative", Input({2, 9, 8, 5}, 1, -9), {3, 3}, {2, 2}, {1, 1, 1, 1});
    add("uneven", Input({1, 11, 14, 3}), {2, 4}, {1, 3}, {0, 1, 3, 2});
    add("global", Input({3, 7, 6, 33}), {7, 6}, {1, 1}, {0, 0, 0, 0});
  }
  recipes.insert(recipes.end(), {
      {kUpsample, "double", {Input({2, 5, 7, 33}).StartingWith({kNan, kInf, -0.0, 0x1p-24})}, {{"size", Shape{10, 14}}}},
      {kUpsample, "uneven", {Input({1, 5, 7, 3})}, {{"size", Shape{9, 22}}}},
      {kUpsample, "signal", {Input({2, 1, 67, 1})}, {{"size", Shape{1, 201}}}},
  });
}
// clang-format on

const OpFamilyCases kCases({AddPixels});

}  // namespace
}  // namespace npukit::conformance
