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
// clang-format on

const OpFamilyCases kCases({AddSelect});

}  // namespace
}  // namespace npukit::conformance
