// Runs an op on tensors too large to draw or to judge. They are zeros but for a few rows, which lie
// where 32-bit and narrower offsets end. Those rows alone make a small op, and that is judged.
#ifndef NPUKIT_CONFORMANCE_CASES_SPREAD_H_
#define NPUKIT_CONFORMANCE_CASES_SPREAD_H_

#include <cstdint>
#include <functional>
#include <string>

#include "conformance/cases/op_recipe.h"

namespace npukit::conformance {

struct Spread {
  // The op with this many rows. They are the first axis of every operand that grows, and any one
  // axis of the result.
  std::function<OpRecipe(int64_t rows)> recipe_at;

  // There are as many rows as give the largest value this many elements, or bytes.
  int64_t elements = 0;
  int64_t bytes = 0;

  // The operand, if any, whose values are row numbers times `per_row`, plus something smaller.
  int index_operand = -1;
  int64_t per_row = 1;

  // Whether operands 1 and 2 are one buffer, which halves the memory of attention's pools.
  bool shares_pools = false;
};

// `recipe_at` is called with this for the small op.
inline constexpr int64_t kSpreadRows = 16;

Case MakeSpreadCase(std::string name, const Spread& spread);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_SPREAD_H_
