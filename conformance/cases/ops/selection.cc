// Cases for the ops that choose among elements by their values.
#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddSelect(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kSelect, "ragged", {Input({3, 7, 67}), Input({3, 7, 67}), Input({3, 7, 67})}},
      {kSelect, "large", {Input({257, 1031}), Input({257, 1031}), Input({257, 1031})}},
      {kSelect, "broadcast_all", {Input({5, 1, 9}), Input({2, 1, 7, 1}), Weight({9})}},
      {kSelect, "scalar_branch", {Input({9, 33}), Input({9, 33}), Weight({}).StartingWith({-kInf})}},
      {kSelect, "mixed_types", {Input({5, 67}, 1e-20).As(kF32), Input({5, 67}, 1e5).As(kF32), Input({5, 67})}},
      {kSelect, "special_conditions", {Input({33}).StartingWith({0, -0.0, kNan, kInf, -kInf, 0x1p-24, -0x1p-24}), Input({33}), Input({33})}},
      {kSelect, "unchosen_nan",
       {Input({33}).StartingWith({1, 0, 1, 0, 1, 0, 1}),
        Input({33}).StartingWith({1, kNan, 2, kInf, kNan, -kInf, -kInf}),
        Input({33}).StartingWith({kNan, 3, -kInf, 4, 5, kInf, kNan})}},
  });
}

void AddTopK(Recipes& recipes) {
  // Both zeros are equal, and so are all NaNs.
  const OperandRecipe special = Input({2, 13}).StartingWith({-0.0, kInf, 0, kNan, -kInf, -0.0, kNan, kInf, -kInf, 0x1p-24});
  recipes.insert(recipes.end(), {
      {kTopK, "ragged", {Input({3, 7, 67})}, {{"k", 5}}},
      {kTopK, "one", {Input({131, 33})}},
      {kTopK, "all_negative", {Input({9, 33}, 1, -9)}, {{"k", 8}}},
      {kTopK, "router", {Input({129, 256})}, {{"k", 8}}},
      {kTopK, "vocabulary", {Input({2, 262145}).As(kF32)}, {{"k", 65}}},
      {kTopK, "whole_row", {Input({2, 33001})}, {{"k", 33001}}},
      {kTopK, "ties", {Input({3, 70001}, 0, 1)}, {{"k", 37}}},
      {kTopK, "ascending", {Input({5, 2051})}, {{"k", 257}, {"order", "ascending"}}},
      {kTopK, "special_values", {special}, {{"k", 13}}},
      {kTopK, "special_values_ascending", {special}, {{"k", 13}, {"order", "ascending"}}},
  });
}

void AddGatherElements(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kGatherElements, "router", {Input({3, 256}), Indices({3, 4}, {255, 0, 17, 17, 1, 2, 3, 4, 128, 127, 254, 64})}},
      {kGatherElements, "outside", {Input({2, 1, 9}).StartingWith({kNan, -0.0}), Indices({2, 1, 4}, {-1, 9, 0, 1, 2147483647, 8, -2147483648, 0})}},
  });
}

OpRecipe Picks(const Point& p) {
  const int64_t width = p["columns"];
  const Shape shape = p.Is("index_rows", "one") ? Shape{p["picks"]} : Shape{p["rows"], p["picks"]};
  return {.operands = {Input({p["rows"], width}), Indices(shape, {}).With([width](int64_t i, double, Random& random) {
                         return i % 5 == 0 ? width - 1 : random.Below(width);
                       })}};
}

Spaces FamilySpaces() {
  return {
      {kSelect, RowsAndColumns(), {{"other", {"full", "scalar"}}, {"condition_rows", {"each", "one"}}}, [](const Point& p) {
         const OperandRecipe x = Input({p["rows"], p["columns"]});
         return OpRecipe{.operands = {p.Is("condition_rows", "one") ? Input({p["columns"]}) : x, x, p.Is("other", "full") ? x : Weight({})}};
       }},
      {kTopK, {{"rows", 5, 2, 65536}, {"dropped", 60, 3, 262144}, {"kept", 7, 2, 4096}}, {}, [](const Point& p) {
         return OpRecipe{.operands = {Input({p["rows"], p["kept"] + p["dropped"] - 1})}, .attributes = {{"k", p["kept"]}}};
       }},
      {kGatherElements, {{"rows", 5, 2, 65536}, {"columns", 67, 3, 262144}, {"picks", 7, 2, 65536}}, {{"index_rows", {"each", "one"}}}, Picks},
  };
}
// clang-format on

const OpFamilyCases kCases({AddSelect, AddTopK, AddGatherElements}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
