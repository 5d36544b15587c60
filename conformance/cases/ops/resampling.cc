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
  // The first sizes at which a ratio in fp32 takes a pixel from the wrong place, for either way of
  // forming that ratio.
  for (const bool inverted : {false, true}) {
    Shape from;
    Shape to;
    for (int64_t i = 0; from.size() < 2; ++i) {
      const int64_t a = 2 + i / 64;
      const int64_t b = a + i % 64;
      const float ratio = inverted ? 1 / (static_cast<float>(b) / a) : static_cast<float>(a) / b;
      int64_t wrong = 0;
      for (int64_t j = 0; j < b; ++j) wrong += static_cast<int64_t>(j * ratio) != j * a / b;
      if (wrong == 0) continue;
      from.push_back(a);
      to.push_back(b);
    }
    recipes.push_back({kUpsample, inverted ? "inexact_scale" : "inexact_ratio", {Input({1, from[0], from[1], 3})}, {{"size", to}}});
  }
}

Spaces FamilySpaces() {
  const std::vector<Dimension> image = {{"batch", 2, 1, 512}, {"height", 5, 2, 2048}, {"width", 4, 2, 32768}, {"channels", 19, 2, 4096}};
  std::vector<Dimension> windows = image;
  windows.insert(windows.end(), {{"window_height", 2, 1, 64}, {"window_width", 3, 2, 256}});
  return {
      {kPool, windows, {{"strides", {"1", "uneven"}}, {"border", {"none", "padded"}}}, [](const Point& p) {
         const Shape window = {p["window_height"], p["window_width"]};
         const Shape stride = p.Is("strides", "1") ? Shape{1, 1} : Shape{2, 3};
         const Shape padding = p.Is("border", "none") ? Shape{0, 0, 0, 0} : Shape{window[0] / 2, 0, window[1] / 3, window[1] / 2};
         // Mostly negative, so that padding must not count for a maximum.
         const Shape x = {p["batch"], (p["height"] - 1) * stride[0] + window[0], (p["width"] - 1) * stride[1] + window[1], p["channels"]};
         return OpRecipe{.operands = {Rising(Input(x, 1, -2), x[1] * x[2], x[3])},
                         .attributes = {{"window", window}, {"stride", stride}, {"padding", padding}}};
       }},
      {kUpsample, image, {{"factor", {"2", "1", "uneven"}}}, [](const Point& p) {
         Shape size = {p["height"], p["width"]};
         if (p.Is("factor", "2")) size = {2 * size[0], 2 * size[1]};
         if (p.Is("factor", "uneven")) size = {size[0] * 5 / 3 + 1, size[1] * 7 / 3};
         return OpRecipe{.operands = {Input({p["batch"], p["height"], p["width"], p["channels"]})}, .attributes = {{"size", size}}};
       }},
  };
}
// clang-format on

const OpFamilyCases kCases({AddPixels}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
