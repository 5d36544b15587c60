// y = x + shift on small whole numbers, which every device does exactly.
#ifndef NPUKIT_CONFORMANCE_CASES_SHIFT_PROGRAM_H_
#define NPUKIT_CONFORMANCE_CASES_SHIFT_PROGRAM_H_

#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "conformance/cases/case.h"

namespace npukit::conformance {

class ShiftProgram {
 public:
  ShiftProgram(Device device, DType precision, int64_t elements = 67)
      : device_(std::move(device)), type_{precision, {elements}} {}

  // Results are exact up to 256.
  absl::StatusOr<Executable> Compile(int shift) const;

  // Element i is `first` + i % 8.
  Tensor Value(int first) const;
  absl::StatusOr<Buffer> BufferOf(int first) const { return Upload(device_, Value(first).bytes()); }

  // Runs `executable` on new buffers.
  absl::Status Check(const Executable& executable, int shift) const;

  const Device& device() const { return device_; }

 private:
  Device device_;
  TensorType type_;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_SHIFT_PROGRAM_H_
