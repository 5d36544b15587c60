// Cases for the ops that rearrange elements.

#include <algorithm>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddMovement(Recipes& recipes) {
  const OperandRecipe special = Input({3, 5, 7}).StartingWith({kNan, kInf, -kInf, -0.0, 0x1p-24});
  recipes.insert(recipes.end(), {
      {kReshape, "ragged", {special}, {{"shape", Shape{7, 15}}}},
      {kReshape, "indices", {Indices({2, 2}, {1, -1, 16777217, 2147483647})}, {{"shape", Shape{4}}}},
      {kTranspose, "matrix", {Input({67, 131})}, {{"perm", Shape{1, 0}}}},
      {kTranspose, "rotation", {special}, {{"perm", Shape{1, 2, 0}}}},
      {kTranspose, "heads", {Input({2, 9, 3, 17})}, {{"perm", Shape{0, 2, 1, 3}}}},
      {kTranspose, "rank_8", {Input({2, 3, 1, 2, 3, 2, 1, 5})}, {{"perm", Shape{7, 0, 5, 2, 1, 6, 4, 3}}}},
      {kSlice, "first_axis", {special}, {{"size", 2}}},
      {kSlice, "middle_axis", {Input({3, 37, 5})}, {{"axis", 1}, {"start", 35}, {"size", 2}}},
      {kSlice, "last_axis", {Input({9, 131})}, {{"axis", 1}, {"start", 3}, {"size", 65}}},
      {kConcat, "first_axis", {special, Weight({1, 5, 7})}},
      {kConcat, "last_axis", {Input({5, 3, 1}), Input({5, 3, 33}), Input({5, 3, 7})}, {{"axis", 2}}},
      {kConcat, "indices", {Indices({2, 1}, {16777217, -2}), Indices({2, 2}, {3, 4, 5, 6})}, {{"axis", 1}}},
      {kPad, "middle_axis", {special}, {{"axis", 1}, {"before", 1}, {"after", 3}}},
      {kPad, "last_axis", {Input({5, 31})}, {{"axis", 1}, {"before", 2}}},
      {kGather, "embedding", {Weight({301, 37}), Indices({2, 4}, {300, 0, 7, 7, 256, 1, 128, 299})}},
      {kGather, "outside", {Input({5, 9}), Indices({6}, {-1, 5, 4, 2147483647, -2147483648.0, 0})}},
      {kGather, "matrices", {Weight({3, 5, 17}).Poison(85, 85), Indices({3}, {2, 0, 2})}},
      {kGather, "state", {Pool({4, 2, 5, 9}), Indices({2}, {3, 1})}},
  });
}

void AddFloat8(Recipes& recipes) {
  const OperandRecipe x = Input({3, 5, 7}, 30).As(kF8E4M3).StartingWith({kNan, -0.0, 448, 0x1p-9});
  recipes.insert(recipes.end(), {
      {kReshape, "f8", {x}, {{"shape", Shape{7, 15}}}},
      {kTranspose, "f8", {x}, {{"perm", Shape{1, 2, 0}}}},
      {kSlice, "f8", {x.As(kF8E8M0)}, {{"axis", 2}, {"start", 1}, {"size", 5}}},
      {kConcat, "f8", {x.As(kF8E5M2), Weight({3, 2, 7}).As(kF8E5M2)}, {{"axis", 1}}},
      {kPad, "f8", {x}, {{"axis", 2}, {"before", 1}, {"after", 2}}},
      {kGather, "f8", {x, Indices({4}, {2, -1, 0, 3})}},
  });
}

Spaces FamilySpaces() {
  const Dimension outer = {"outer", 3, 2, 65536};
  const Dimension inner = {"inner", 17, 2, 65536};
  const auto length = [](const char* name, int64_t usual) { return Dimension{name, usual, 2, 131072}; };
  return {
      {kReshape, {outer, length("length", 7), inner}, {}, [](const Point& p) {
         return OpRecipe{.operands = {Input({p["outer"], p["length"], p["inner"]})},
                         .attributes = {{"shape", Shape{p["outer"], p["length"] * p["inner"]}}}};
       }},
      {kTranspose, {outer, length("length", 7), inner}, {{"order", {"021", "102", "120", "201", "210", "012"}}}, [](const Point& p) {
         Shape perm;
         for (const char digit : p.levels.at("order")) perm.push_back(digit - '0');
         return OpRecipe{.operands = {Input({p["outer"], p["length"], p["inner"]})}, .attributes = {{"perm", perm}}};
       }},
      {kSlice, {outer, length("skipped", 4), length("kept", 5), inner}, {AlongAnAxis::Place(), {"end", {"cut", "kept"}}}, [](const Point& p) {
         const AlongAnAxis along(p);
         const int64_t start = p["skipped"] == 1 ? 0 : p["skipped"];
         return OpRecipe{.operands = {Input(along.With(start + p["kept"] + p.Is("end", "cut")))},
                         .attributes = {{"axis", along.axis}, {"start", start}, {"size", p["kept"]}}};
       }},
      {kConcat, {outer, length("first", 5), length("second", 2), inner}, {AlongAnAxis::Place(), {"operands", {"2", "1", "5"}}}, [](const Point& p) {
         const AlongAnAxis along(p);
         OpRecipe recipe{.attributes = {{"axis", along.axis}}};
         // The seed may pick one operand for a ladder of the second.
         const int count = std::max(std::stoi(p.levels.at("operands")), p["second"] > 2 ? 2 : 1);
         for (int i = 0; i < count; ++i) recipe.operands.push_back(Input(along.With(i == 0 ? p["first"] : i == 1 ? p["second"] : i)));
         return recipe;
       }},
      {kPad, {outer, length("length", 5), length("added", 3), inner}, {AlongAnAxis::Place(), {"side", {"both", "start", "end"}}}, [](const Point& p) {
         const AlongAnAxis along(p);
         return OpRecipe{.operands = {Input(along.With(p["length"]))},
                         .attributes = {{"axis", along.axis}, {"before", p.Is("side", "end") ? 0 : p["added"]},
                                        {"after", p.Is("side", "start") ? 0 : p["added"] + 1}}};
       }},
      {kGather, {{"indices", 19, 7, 131072}, {"table_rows", 37, 5, 262144}, {"width", 33, 2, 65536}},
       {{"table", {"weight", "input"}}, {"range", {"inside", "outside"}}}, [](const Point& p) {
         const int64_t rows = p["table_rows"];
         const bool outside = p.Is("range", "outside");
         const OperandRecipe indices = Indices({p["indices"]}, {}).With([=](int64_t i, double, Random& random) -> double {
           if (outside && i % 4 == 3) return i % 8 == 3 ? rows + random.Below(3) : -1 - random.Below(rows);
           return i == 0 ? rows - 1 : i % 2 == 0 ? random.Below(rows) : rows - 1 - random.Below(rows / 5 + 1);
         });
         const Shape table = {rows, p["width"]};
         return OpRecipe{.operands = {p.Is("table", "input") ? Input(table) : Weight(table), indices}};
       }},
  };
}
// clang-format on

const OpFamilyCases kCases({AddMovement, AddFloat8}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
