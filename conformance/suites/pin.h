// A frozen suite shares generators, recipes and bounds with later ones. A pin records what one of
// its cases asks of a device and how strictly it judges, so that a test sees any change to them.
#ifndef NPUKIT_CONFORMANCE_SUITES_PIN_H_
#define NPUKIT_CONFORMANCE_SUITES_PIN_H_

#include <array>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "conformance/cases/case.h"

namespace npukit::conformance {

struct Pin {
  // From a line of pins.txt.
  static absl::StatusOr<Pin> Parse(std::string_view line);
  std::string Line() const;

  std::string name;

  // A digest of what the case sends through the ABI in all profiles: graphs, without their labels,
  // and the contents of buffers. For a model case it covers only which ops, attributes and element
  // types occur, because the runtime is free to order its work. The bounds pin a model's values.
  std::string traffic;

  // For fp32, bf16 and fp16, the mean of log2 of the bounds; 0 for a case that allows no error.
  std::array<double, 3> log_bounds = {};
};

// Runs and judges the case on the reference, with a fixed seed. One call at a time.
absl::StatusOr<Pin> MeasurePin(const Case& test, int64_t suite, const Plugin& reference);

// Says how `found` differs from `pinned`, if by more than the arithmetic of two hosts can.
absl::Status CheckPin(const Pin& found, const Pin& pinned);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_SUITES_PIN_H_
