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
// clang-format on

const OpFamilyCases kCases({AddCollectives});

}  // namespace
}  // namespace npukit::conformance
