// The form in which op cases are written. They are in ops/, in one file for each family of ops,
// which has two things for each op. Its recipes have fixed shapes, mostly odd or one past a power
// of two so that every tiling has a tail. Its space gives all other cases of the op.
#ifndef NPUKIT_CONFORMANCE_CASES_OP_CASE_H_
#define NPUKIT_CONFORMANCE_CASES_OP_CASE_H_

#include <initializer_list>
#include <vector>

#include "conformance/cases/op_recipe.h"
#include "conformance/cases/op_space.h"

namespace npukit::conformance {

// Named "op/OP/VARIANT", with the feature that its node needs.
Case MakeOpCase(const OpRecipe& recipe);

using Recipes = std::vector<OpRecipe>;
using Spaces = std::vector<OpSpace>;

// The rows and columns of an op that treats each row alike.
inline std::vector<Dimension> RowsAndColumns() {
  return {{"rows", 5, 2, 131072}, {"columns", 67, 3, 262144}};
}

// For an op that works along an axis, which the factor "place" puts among the dimensions "outer"
// and "inner".
struct AlongAnAxis {
  static Factor Place() { return {"place", {"middle", "first", "last"}}; }

  explicit AlongAnAxis(const Point& p)
      : axis(p.Is("place", "first")  ? 0
             : p.Is("place", "last") ? 2
                                     : 1),
        others{p["outer"], p["inner"]} {}

  Shape With(int64_t length) const {
    Shape shape = others;
    shape.insert(shape.begin() + axis, length);
    return shape;
  }

  int64_t axis;
  Shape others;
};

// Values that grow along runs of `length`, each entry of which is `stride` elements. Then no part
// of a long mean stands for the whole.
inline OperandRecipe Rising(const OperandRecipe& operand, int64_t length, int64_t stride = 1) {
  return operand.With([length, stride](int64_t i, double value, Random&) {
    const int64_t entry = i / stride % length;
    const double along = static_cast<double>(entry) / length;
    return value * (0.5 + along) + 2 * along * along;
  });
}

// A family's file defines one at namespace scope, with the functions that add its recipes and the
// one that gives its spaces.
struct OpFamilyCases {
  OpFamilyCases(std::initializer_list<void (*)(Recipes&)> adders, Spaces (*spaces)());
};

// Those of all families, in the order of the ops. The spaces are completed.
std::vector<Case> OpCases();
Spaces OpSpaces();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_OP_CASE_H_
