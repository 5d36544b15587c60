// Checksums against damage. They are no defence against forgery.
#ifndef NPUKIT_SDK_BASE_CHECKSUM_H_
#define NPUKIT_SDK_BASE_CHECKSUM_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace npukit {

// XXH3-64, which is stable across hosts and releases.
uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed = 0);
uint64_t Checksum(std::string_view text, uint64_t seed = 0);

// Appends the checksum of `payload`, as 8 little-endian bytes.
std::string Seal(std::string payload);

// The payload of `sealed`, or DataLoss.
absl::StatusOr<std::string_view> Unseal(std::string_view sealed);

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_CHECKSUM_H_
