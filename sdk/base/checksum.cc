#include "sdk/base/checksum.h"

#include <cstring>

#include "xxhash.h"

namespace npukit {

uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t Checksum(std::string_view text, uint64_t seed) {
  return Checksum(std::as_bytes(std::span(text)), seed);
}

std::string Seal(std::string payload) {
  const uint64_t checksum = Checksum(payload);
  payload.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  return payload;
}

absl::StatusOr<std::string_view> Unseal(std::string_view sealed) {
  uint64_t stored = 0;
  if (sealed.size() >= sizeof(stored)) {
    const std::string_view payload = sealed.substr(0, sealed.size() - sizeof(stored));
    std::memcpy(&stored, sealed.substr(payload.size()).begin(), sizeof(stored));
    if (stored == Checksum(payload)) return payload;
  }
  return absl::DataLossError("the checksum does not match: the data is damaged or truncated");
}

}  // namespace npukit
