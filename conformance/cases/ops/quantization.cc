// Cases for the rounding of activations.
#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// clang-format off
void AddFakeQuantize(Recipes& recipes) {
  const OperandRecipe scale = Weight({1}, 0, 0.03).As(kF32);
  recipes.insert(recipes.end(), {
      {kFakeQuantize, "by_token", {Input({3, 7, 67})}},
      {kFakeQuantize, "rows_of_zeros", {Input({3, 33}, 0)}},
      {kFakeQuantize, "saturating", {Input({5, 67}, 4), scale}, {{"row_scale", "none"}}},
      {kFakeQuantize, "fp8_blocks", {Input({3, 5, 128})}, {{"element", "e4m3"}}},
      {kFakeQuantize, "mxfp4", {Input({9, 3, 32})}, {{"element", "e2m1"}, {"row_scale", "e8m0"}}},
      {kFakeQuantize, "nvfp4", {Input({9, 5, 16}), scale}, {{"element", "e2m1"}, {"row_scale", "e4m3"}}},
  });
}

Spaces FamilySpaces() {
  return {{kFakeQuantize, RowsAndColumns(), {}, [](const Point& p) {
             return OpRecipe{.operands = {Rising(Input({p["rows"], p["columns"]}), p["columns"]), Weight({1}, 0.01, 0.3).As(kF32).KeepingItsRange()}};
           }}};
}
// clang-format on

const OpFamilyCases kCases({AddFakeQuantize}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
