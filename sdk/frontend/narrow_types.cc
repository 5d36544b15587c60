#include "sdk/frontend/narrow_types.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "sdk/frontend/arithmetic.h"

namespace npukit::frontend {

NarrowTypes::NarrowTypes(const AtenGraph& program) {
  std::map<DType, double> elements;
  const auto count = [&](const auto& tensors) {
    for (const auto& [name, id] : tensors) {
      const TensorType& type = program.tensors[id].type;
      if (IsFloat(type.dtype)) elements[type.dtype] += static_cast<double>(type.elements());
    }
  };
  count(program.stored);
  if (elements.empty()) count(program.inputs);
  if (!elements.empty())
    own_floats_ =
        std::ranges::max_element(elements, {}, &std::pair<const DType, double>::second)->first;
}

bool NarrowTypes::Holds(Term term, DType dtype) const {
  while (true) {
    if (term.dtype() == DType::kBool || types_.contains({term->id, dtype})) return true;
    if (!term.is(Kind::kConvert) && (!IsMovement(term.kind()) || term.is(Kind::kConcat)))
      return false;
    term = term[0];
  }
}

Term NarrowTypes::Store(Term term, DType dtype) {
  const bool is_narrow = dtype != DType::kBool && SizeOf(dtype) <= 2 && dtype != own_floats_;
  if (!is_narrow || Holds(term, dtype)) return term;
  if (IsFloat(dtype)) {
    term = Rounded(term, dtype);
  } else {
    const double count = std::ldexp(1, 8 * static_cast<int>(SizeOf(dtype)));
    const double lowest = dtype == DType::kU8 ? 0 : -count / 2;
    term = term - Convert(Floor((term - lowest) / count), DType::kI64) * count;
  }
  Declare(term, dtype);
  return term;
}

}  // namespace npukit::frontend
