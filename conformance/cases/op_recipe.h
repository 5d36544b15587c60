// One op with the shapes of its operands, and how their values follow from a seed.
#ifndef NPUKIT_CONFORMANCE_CASES_OP_RECIPE_H_
#define NPUKIT_CONFORMANCE_CASES_OP_RECIPE_H_

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/cases/case.h"
#include "conformance/cases/random.h"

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

  // Each in turn makes an element's value from its index and its value so far.
  using Change = std::function<double(int64_t index, double value, Random& random)>;
  std::vector<Change> changes;

  // Whether the op is specified only for values of about this size.
  bool keeps_its_range = false;

  OperandRecipe With(Change change) const;
  OperandRecipe KeepingItsRange() const;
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

OpProblem DrawProblem(const OpRecipe& recipe, const Trial& trial);

// Its operands have types and no values.
OpProblem SketchProblem(const OpRecipe& recipe, DType precision);

// The optional feature that its node needs, or "".
std::string FeatureOf(const OpRecipe& recipe);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_OP_RECIPE_H_
