// Cases for the ops that combine the values of all chips. An operand's first axis is the chips.

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddCollectives(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kAllReduce, "two_chips", {Weight({2, 5, 67})}},
      {kAllReduce, "long", {Weight({2, 33, 1031})}},
      {kAllGather, "two_chips", {Weight({2, 3, 5, 17})}, {{"chips", 2}}},
  });
}

Spaces FamilySpaces() {
  const std::vector<Dimension> dimensions = {{"rows", 5, 1, 65536}, {"columns", 67, 3, 1 << 21}};
  const auto make = [](const Point& p) { return OpRecipe{.operands = {Weight({2, p["rows"], p["columns"]})}}; };
  return {{.op = kAllReduce, .dimensions = dimensions, .make = make, .has_independent_rows = false},
          {.op = kAllGather, .dimensions = dimensions, .factors = {{"chips", {"2"}}}, .make = make, .has_independent_rows = false}};
}
// clang-format on

const OpFamilyCases kCases({AddCollectives}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
