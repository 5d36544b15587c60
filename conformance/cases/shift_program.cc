#include "conformance/cases/shift_program.h"

#include "conformance/cases/expectations.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::conformance {

absl::StatusOr<Executable> ShiftProgram::Compile(int shift) const {
  GraphBuilder b("shift");
  b.AddOutput(
      "y",
      b.Add({Op::kAffine, {b.Input("x", type_)}, {{"shift", static_cast<double>(shift)}}, type_}));
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, std::move(b).Finish());
  return device_.Compile(graph);
}

Tensor ShiftProgram::Value(int first) const {
  std::vector<float> values(type_.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = first + static_cast<int>(i % 8);
  return Tensor::FromFloats(type_.shape, values).As(type_.dtype);
}

absl::Status ShiftProgram::Check(const Executable& executable, int shift) const {
  NPUKIT_ASSIGN_OR_RETURN(const Buffer x, BufferOf(1));
  NPUKIT_ASSIGN_OR_RETURN(const Buffer y, device_.CreateBuffer({.size = type_.bytes()}));
  NPUKIT_RETURN_IF_ERROR(executable.Execute({&x, 1}, {&y, 1}));
  return ExpectValue(y, Value(1 + shift), absl::StrCat("a program adds its own shift of ", shift));
}

}  // namespace npukit::conformance
