// Cases for the gated delta rule.
#include <algorithm>
#include <cmath>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

// Keys are about as long as models make them, and a state forgets within some tens of tokens. Row 0
// has all its tokens and the last slot. With "mixed" rows, the others are shorter or idle, and
// start from nothing or from a slot that they share.
OpRecipe DeltaRule(const Point& p) {
  const int64_t batch = p["batch"];
  const int64_t tokens = p["queries"];
  const int64_t heads = p["key_heads"] * p["group"];
  const int64_t slots = batch + p["spare_slots"];
  const bool mixed = p.Is("rows", "mixed");
  const OperandRecipe keys =
      Input({batch, tokens, p["key_heads"], p["depth"]})
          .KeepingItsRange()
          .With([size = 1 / std::sqrt(p["depth"])](int64_t, double value, Random&) {
            return std::clamp(value, -1.2, 1.2) * size;
          });
  const auto gate = [&](double least, double most) {
    return Input({batch, tokens, heads})
        .KeepingItsRange()
        .With([=](int64_t, double, Random& random) {
          return least + (most - least) * random.Below(256) / 255;
        });
  };
  const auto by_row = [&](const std::function<int64_t(int64_t)>& value) {
    return Indices({batch}, {}).With([=](int64_t row, double, Random&) { return value(row); });
  };
  return {.operands = {Pool({slots, heads, p["depth"], p["width"]}).As(kF32), Input(*keys.shape),
                       keys, Input({batch, tokens, heads, p["width"]}), gate(0.6, 1), gate(0.1, 1),
                       by_row([=](int64_t row) {
                         return !mixed || row == 0 ? slots - 1 - row : row % 2 - 1;
                       }),
                       by_row([=](int64_t row) {
                         return mixed && row % 5 == 4 ? -1 : slots - 1 - row;
                       }),
                       by_row([=](int64_t row) {
                         return !mixed || row == 0 ? tokens
                                : row % 4 == 3     ? 0
                                                   : (tokens * (row % 3 + 1) + 3) / 4;
                       })},
          .result = kF32};
}

// clang-format off
void AddDeltaRule(Recipes& recipes) {
  const auto add = [&](const char* variant, int64_t batch, int64_t tokens, int64_t size) -> OpRecipe& {
    OpRecipe& recipe = recipes.emplace_back(DeltaRule(
        {{{"batch", batch}, {"queries", tokens}, {"key_heads", 1}, {"group", 2}, {"spare_slots", 1}, {"depth", size}, {"width", size}},
         {{"rows", "mixed"}}}));
    recipe.op = kGatedDeltaRule;
    recipe.variant = variant;
    return recipe;
  };
  add("decode", 5, 1, 16);
  add("chunk_edges", 3, 131, 16);
  add("forgetting", 1, 9, 8).operands[4].leading = {1, 1, 0, 0, 1, 0};
  // Row 1 has 5 of its 9 tokens.
  OpRecipe& padded = add("unseen_nan", 2, 9, 8);
  for (const int operand : {1, 2}) padded.operands[operand].poisoned = {{14 * 8, 4 * 8}};
  padded.operands[3].poisoned = {{14 * 16, 4 * 16}};
}

Spaces FamilySpaces() {
  return {{kGatedDeltaRule,
           {{"batch", 3, 2, 512}, {"queries", 7, 3, 4096}, {"key_heads", 2, 1, 64}, {"group", 2, 1, 8, 1, 2},
            {"depth", 12, 4, 256, 1, 2}, {"width", 9, 3, 256, 1, 2}, {"spare_slots", 2, 1, 65536}},
           {{"rows", {"full", "mixed"}}}, DeltaRule, "", false}};
}
// clang-format on

const OpFamilyCases kCases({AddDeltaRule}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
