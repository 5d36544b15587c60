// For cases that check a device as they run. Each gives an error that says what was found.
#ifndef NPUKIT_CONFORMANCE_CASES_EXPECTATIONS_H_
#define NPUKIT_CONFORMANCE_CASES_EXPECTATIONS_H_

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "conformance/cases/random.h"
#include "sdk/device/device.h"
#include "sdk/device/size_limits.h"

namespace npukit::conformance {

using Bytes = std::vector<std::byte>;

// None of them is zero.
Bytes Noise(Random& random, int64_t size);

absl::Status Expect(bool holds, std::string_view promise);

// `call` names what was tried, such as "a write past the end".
absl::Status ExpectRefusal(const absl::Status& status, absl::StatusCode code,
                           std::string_view call);

// `sizes` is past one of `limits` or more, and the refusal must name one of those.
absl::Status ExpectRefusalPastLimits(const absl::Status& status, const Limits& limits,
                                     const Sizes& sizes);

absl::Status ExpectContents(const Buffer& buffer, std::span<const std::byte> expected,
                            std::string_view promise, int64_t offset = 0);

// The same for a value, whose wrong elements are given as numbers.
absl::Status ExpectValue(const Buffer& buffer, const Tensor& expected, std::string_view promise);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_EXPECTATIONS_H_
