// The form in which op cases are written: shapes are fixed, and values come from the seed. The
// cases are in ops/, in one file for each family of ops. Their sizes are mostly odd, or one past a
// power of two, so that every tiling has a tail.
#ifndef NPUKIT_CONFORMANCE_CASES_OP_CASE_H_
#define NPUKIT_CONFORMANCE_CASES_OP_CASE_H_

#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/cases/case.h"

namespace npukit::conformance {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

struct OperandRecipe {
  std::optional<Shape> shape;  // Empty for an absent operand.
  double deviation = 1;
  double mean = 0;
  Op kind = Op::kInput;
  std::optional<DType> dtype;  // By default, the profile's precision.

  // For u8, values are uniform below this.
  int limit = 256;

  // The first elements, in place of random ones.
  std::vector<double> leading;

  // Ranges of elements, as start and count, that hold NaN.
  std::vector<std::pair<int64_t, int64_t>> poisoned;

  // Whether the values are handed over as u8 codes.
  bool as_bytes = false;

  // Whether the elements, of one byte, count through all codes.
  bool every_code = false;

  OperandRecipe AsBytes() const;
  OperandRecipe As(DType type) const;
  OperandRecipe StartingWith(std::vector<double> values) const;
  OperandRecipe Poison(int64_t start, int64_t count) const;
};

OperandRecipe Input(Shape shape, double deviation = 1, double mean = 0);
OperandRecipe Weight(Shape shape, double deviation = 1, double mean = 0);
OperandRecipe Pool(Shape shape);
OperandRecipe Indices(Shape shape, std::vector<double> values);
OperandRecipe Codes(Shape shape, int limit = 256);
OperandRecipe EveryCode(DType type);

// `count` whole numbers from `first` up.
std::vector<double> Counting(int64_t first, int64_t count);

struct OpRecipe {
  Op op;
  std::string variant;
  std::vector<OperandRecipe> operands;
  Attributes attributes;
  std::optional<DType> result;  // By default, the profile's precision.
};

// Named "op/OP/VARIANT", with the feature that its node needs.
Case MakeOpCase(const OpRecipe& recipe);

using Recipes = std::vector<OpRecipe>;

// A family's file defines one at namespace scope, with the functions that add its recipes.
struct OpFamilyCases {
  explicit OpFamilyCases(std::initializer_list<void (*)(Recipes&)> adders);
};

// The cases of all families, in the order of the ops.
std::vector<Case> OpCases();

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_OP_CASE_H_
