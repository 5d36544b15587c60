// All the ways to call an op. A family's file says how an op's operands follow from its dimensions.
// The op's definition adds its choices of attribute, its optional operands and its mixes of types.
// The ladders, the pairs, the extreme values, the drawn cases and the soak all come from that.
#ifndef NPUKIT_CONFORMANCE_CASES_OP_SPACE_H_
#define NPUKIT_CONFORMANCE_CASES_OP_SPACE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/cases/op_recipe.h"

namespace npukit::conformance {

struct Dimension {
  std::string name;

  // Its size while nothing is large, and while another dimension is.
  int64_t usual = 1;
  int64_t lean = 1;

  // The size that deployed models reach.
  int64_t reach = 1;

  // Every size is a multiple of this.
  int64_t step = 1;

  // The op's work grows with this power of the size. It is 0 for an offset.
  int cost = 1;
};

// A choice. One that has an attribute's name sets that attribute. The first level is the plainest.
struct Factor {
  std::string name;
  std::vector<std::string> levels;
};

// A size for each dimension and a level for each factor.
struct Point {
  int64_t operator[](const std::string& dimension) const { return sizes.at(dimension); }
  bool Is(const std::string& factor, std::string_view level) const;

  // An operand of a product. At a `whole` point its values are small whole multiples of a power of
  // two, whose sums are exact.
  OperandRecipe Terms(const OperandRecipe& operand) const;

  // And then each third run of `depth` has only a few that are not zero, so that its sum is exact
  // even in a narrow accumulator.
  OperandRecipe SparseTerms(const OperandRecipe& operand, int64_t depth) const;

  std::map<std::string, int64_t> sizes;
  std::map<std::string, std::string> levels;
  bool whole = false;
  uint64_t seed = 0;  // For indices.
};

struct OpSpace {
  Op op = Op::kCast;
  std::vector<Dimension> dimensions;
  std::vector<Factor> factors;

  // Gives every optional operand that may be there. A string attribute that it sets stays so.
  std::function<OpRecipe(const Point& point)> make;

  // Tells apart the spaces of one op, each of which needs at most one feature.
  std::string variant;

  // Whether the first dimension is the first axis of the result, whose entries each depend only on
  // those entries of the operands.
  bool has_independent_rows = true;

  // "linear", or "quantized_linear_w4".
  std::string Name() const;

  // With the factors that follow from the op's definition.
  OpSpace Completed() const;

  // Of a completed space: every dimension at `size`, and every factor at its first level.
  Point PointAt(int64_t Dimension::* size = &Dimension::usual) const;
  OpRecipe RecipeAt(const Point& point) const;
};

// The levels of an optional operand's factor, which has the operand's name.
inline constexpr std::string_view kPresent = "present";
inline constexpr std::string_view kAbsent = "absent";

// The factor that says which values are f32 in any profile, and one of its levels.
inline constexpr const char* kTypes = "types";
inline constexpr std::string_view kWideResult = "wide_result";

// The largest power of two that is at most `value`.
double PowerOfTwoBelow(double value);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_OP_SPACE_H_
