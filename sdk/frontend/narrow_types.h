// Terms are fp32 or int64. This gives them the values that a program's narrower types would hold.
#ifndef NPUKIT_SDK_FRONTEND_NARROW_TYPES_H_
#define NPUKIT_SDK_FRONTEND_NARROW_TYPES_H_

#include <cstdint>
#include <set>

#include "sdk/frontend/aten_graph.h"
#include "sdk/frontend/term.h"

namespace npukit::frontend {

class NarrowTypes {
 public:
  explicit NarrowTypes(const AtenGraph& program);

  // Records that `term` already holds values of `dtype`, as an input or a weight does.
  void Declare(Term term, DType dtype) { types_.emplace(term->id, dtype); }

  // `term` as a tensor of `dtype` holds it: integers of 8 and 16 bits wrap around, and floats of 16
  // bits are rounded. The model's own type of floats is left to the option `precision`.
  Term Store(Term term, DType dtype);

 private:
  bool Holds(Term term, DType dtype) const;

  // The type of most of the floats among the weights or, without any, among the inputs.
  DType own_floats_ = DType::kF32;
  // The ids of terms, each with a type that it is known to fit.
  std::set<std::pair<int32_t, DType>> types_;
};

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_NARROW_TYPES_H_
