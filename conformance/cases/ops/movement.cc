// Cases for the ops that rearrange elements.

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
// clang-format on

const OpFamilyCases kCases({AddMovement, AddFloat8});

}  // namespace
}  // namespace npukit::conformance
