// Cases for the reductions and norms.

#include <cmath>
#include <span>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddReductions(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kMean, "first_axis", {Input({37, 5, 3})}},
      {kMean, "middle_axis", {Input({3, 16, 67})}, {{"axis", 1}}},
      {kMean, "long", {Input({3, 2051}, 10, 50)}, {{"axis", 1}}},
      {kSoftmax, "ragged", {Input({3, 5, 67}, 3)}},
      {kSoftmax, "long", {Input({2, 2051}, 2)}},
      {kSoftmax, "one_column", {Input({5, 1})}},
      {kSoftmax, "large_scores", {Input({9, 33}, 4, 120)}},
      {kSoftmax, "very_negative_scores", {Input({9, 33}, 4, -200)}},
      {kSoftmax, "special_values", {Input({3, 9}).StartingWith({-kInf, 1, -kInf}).Poison(12, 1)}},
  });
  for (const Op op : {kRmsNorm, kLayerNorm}) {
    const auto add = [&](const char* variant, const OperandRecipe& x, double epsilon) {
      recipes.push_back({op, variant, {x, Weight({x.shape->back()}, 0.3, 1)}, {{"epsilon", epsilon}}});
    };
    add("ragged", Input({3, 5, 67}), 1e-5);
    add("short", Input({33, 5}), 1e-5);
    add("long", Input({3, 2051}), 1e-6);
    add("small_activations", Input({5, 67}, 1e-3), 1e-6);
    add("large_epsilon", Input({5, 67}, 0.03), 1e-3);
    add("large_activations", Input({5, 67}, 3000), 1e-6);
    add("offset", Input({5, 67}, 1, 8), 1e-5);
    add("special_values", Input({3, 4}).StartingWith({0, 0, 0, 0, kNan}), 1e-6);
    add("mixed_types", Input({5, 67}, 1e5).As(kF32), 1e-6);
  }
  // The mean of the squares less the square of the mean cancels here.
  recipes.push_back({kLayerNorm, "far_offset", {Input({9, 67}, 1, 1000).As(kF32), Weight({67}, 0.3, 1)}, {{"epsilon", 1e-5}}});
  recipes.push_back({kLayerNorm, "bias", {Input({7, 131}), Weight({131}, 0.3, 1), Weight({131})}, {{"epsilon", 1e-5}}});
}

void AddChannelNorms(Recipes& recipes) {
  const auto group_norm = [&](const char* variant, const OperandRecipe& x, int64_t groups, double epsilon) {
    const int64_t channels = x.shape->back();
    recipes.push_back({kGroupNorm, variant, {x, Weight({channels}, 0.3, 1), Weight({channels})},
                       {{"groups", groups}, {"epsilon", epsilon}}});
  };
  group_norm("ragged", Input({3, 5, 3, 35}), 7, 1e-5);
  group_norm("one_group", Input({2, 3, 5}), 1, 1e-5);
  group_norm("per_channel", Input({2, 131, 9}), 9, 1e-5);
  group_norm("no_pixels", Input({5, 12}), 3, 1e-5);
  group_norm("large", Input({1, 47, 45, 32}), 16, 1e-6);
  group_norm("small_activations", Input({2, 7, 6}, 1e-3), 2, 1e-6);
  group_norm("offset", Input({2, 7, 6}, 1, 8), 2, 1e-5);
  group_norm("far_offset", Input({3, 11, 6}, 1, 1000).As(kF32), 2, 1e-5);
  group_norm("special_values", Input({2, 3, 4}).Poison(5, 1), 2, 1e-5);
  const auto batch_norm = [&](const char* variant, const OperandRecipe& x, double variance) {
    const Shape vector = {x.shape->back()};
    recipes.push_back({kBatchNorm, variant,
                       {x, Weight(vector, 0.3, 1), Weight(vector), Weight(vector, x.deviation), Weight(vector, variance / 10, variance)},
                       {{"epsilon", 1e-3}}});
  };
  batch_norm("ragged", Input({2, 5, 3, 67}), 2);
  batch_norm("rows", Input({131, 5}), 0.5);
  batch_norm("small_variance", Input({3, 7, 9}, 0.03), 1e-3);
}

Spaces FamilySpaces() {
  const Factor epsilon = {"epsilon", {"1e-6", "1e-12", "0.01"}};
  const auto gain = [](const Point& p) { return Weight({p["columns"]}, 0.3, 1); };
  // Only values near the root of epsilon show a wrong one.
  const Factor magnitude = {"magnitude", {"plain", "near_epsilon"}};
  const auto scaled = [](const Point& p, const OperandRecipe& x) {
    const double scale = p.Is("magnitude", "near_epsilon") ? std::sqrt(std::stod(p.levels.at("epsilon"))) : 1;
    return x.With([scale](int64_t, double value, Random&) { return value * scale; });
  };
  const auto rows = [scaled](const Point& p) { return scaled(p, Rising(Input({p["rows"], p["columns"]}), p["columns"])); };
  const std::vector<Dimension> of_a_norm = {{"rows", 5, 2, 131072}, {"columns", 67, 3, 32768}};
  return {
      {kMean, {{"outer", 3, 2, 65536}, {"length", 37, 3, 65536}, {"inner", 5, 2, 65536}}, {AlongAnAxis::Place()}, [](const Point& p) {
         const AlongAnAxis along(p);
         const Shape shape = along.With(p["length"]);
         return OpRecipe{.operands = {Rising(Input(shape), p["length"], NumElements(std::span(shape).subspan(along.axis + 1)))},
                         .attributes = {{"axis", along.axis}}};
       }},
      {kSoftmax, RowsAndColumns(), {{"scores", {"plain", "masked"}}}, [rows](const Point& p) {
         const int64_t columns = p["columns"];
         const bool masked = p.Is("scores", "masked");
         // The start of each row but the first is masked, as a window leaves it.
         return OpRecipe{.operands = {rows(p).With([=](int64_t i, double value, Random&) {
           return masked && i >= columns && i % columns < columns / 2 ? -kInf : value;
         })}};
       }},
      {kRmsNorm, of_a_norm, {epsilon, magnitude}, [=](const Point& p) { return OpRecipe{.operands = {rows(p), gain(p)}}; }},
      {kLayerNorm, of_a_norm, {epsilon, magnitude}, [=](const Point& p) { return OpRecipe{.operands = {rows(p), gain(p), Weight({p["columns"]})}}; }},
      {kGroupNorm, {{"batch", 2, 1, 512}, {"pixels", 15, 3, 1 << 20}, {"group_count", 3, 2, 512}, {"group_channels", 5, 1, 512}}, {epsilon, magnitude},
       [scaled](const Point& p) {
         const int64_t channels = p["group_count"] * p["group_channels"];
         return OpRecipe{.operands = {scaled(p, Rising(Input({p["batch"], p["pixels"], channels}), p["pixels"], channels)),
                                      Weight({channels}, 0.3, 1), Weight({channels})},
                         .attributes = {{"groups", p["group_count"]}}};
       }},
      {kBatchNorm, of_a_norm, {epsilon}, [=](const Point& p) {
         const Shape vector = {p["columns"]};
         return OpRecipe{.operands = {rows(p), gain(p), Weight(vector), Weight(vector), Weight(vector, 0.2, 1)}};
       }},
  };
}
// clang-format on

const OpFamilyCases kCases({AddReductions, AddChannelNorms}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
