#include "conformance/cases/expectations.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

// The index of the first element of `width` bytes that differs, and how many do.
std::pair<int64_t, int64_t> Differences(std::span<const std::byte> a, std::span<const std::byte> b,
                                        int64_t width) {
  std::pair<int64_t, int64_t> found;
  if (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0) return found;
  for (int64_t i = std::ssize(a) / width - 1; i >= 0; --i) {
    if (std::memcmp(&a[i * width], &b[i * width], width) != 0) found = {i, found.second + 1};
  }
  return found;
}

}  // namespace

Bytes Noise(Random& random, int64_t size) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(1 + random.Below(255));
  return bytes;
}

absl::Status Expect(bool holds, std::string_view promise) {
  return holds ? absl::OkStatus() : absl::InternalError(absl::StrCat("expected that ", promise));
}

absl::Status ExpectRefusal(const absl::Status& status, absl::StatusCode code,
                           std::string_view call) {
  using Code = absl::StatusCode;
  if (status.code() == code) {
    return Expect(!status.message().empty(), absl::StrCat(call, " fails with a message"));
  }
  const char* name = code == Code::kUnimplemented       ? "NPUKIT_UNSUPPORTED"
                     : code == Code::kResourceExhausted ? "NPUKIT_OUT_OF_MEMORY"
                     : code == Code::kAborted           ? "NPUKIT_DEVICE_LOST"
                                                        : "NPUKIT_INVALID_ARGUMENT";
  return absl::InternalError(
      absl::StrCat("expected ", name, " for ", call, ", but ",
                   status.ok() ? "it succeeded" : "got another code: ", status.message()));
}

absl::Status ExpectRefusalPastLimits(const absl::Status& status, const Limits& limits,
                                     const Sizes& sizes) {
  const std::string call = absl::StrCat("a case whose ", limits.Check(sizes).message());
  NPUKIT_RETURN_IF_ERROR(ExpectRefusal(status, absl::StatusCode::kUnimplemented, call));
  const bool named = std::ranges::any_of(limits.Passed(sizes), [&](const std::string& key) {
    return absl::StrContains(status.message(), key);
  });
  return Expect(named, absl::StrCat("the refusal of ", call,
                                    " names the limit, but it says: ", status.message()));
}

absl::Status ExpectContents(const Buffer& buffer, std::span<const std::byte> expected,
                            std::string_view promise, int64_t offset) {
  Bytes bytes(expected.size(), std::byte{0x5A});
  NPUKIT_RETURN_IF_ERROR(buffer.Read(offset, bytes));
  const auto [first, count] = Differences(bytes, expected, 1);
  if (count == 0) return absl::OkStatus();
  return Expect(
      false,
      absl::StrFormat(
          "%s, but %d of %d bytes are wrong: byte %d of a buffer of %d is 0x%02x, not 0x%02x",
          promise, count, bytes.size(), offset + first, buffer.size(),
          static_cast<int>(bytes[first]), static_cast<int>(expected[first])));
}

absl::Status ExpectValue(const Buffer& buffer, const Tensor& expected, std::string_view promise) {
  NPUKIT_ASSIGN_OR_RETURN(const Tensor found, buffer.ReadTensor(expected.type()));
  const auto [first, count] =
      Differences(found.bytes(), expected.bytes(), SizeOf(expected.dtype()));
  if (count == 0) return absl::OkStatus();
  return Expect(false,
                absl::StrFormat("%s, but %d of %d elements are wrong: element %d is %.9g, not %.9g",
                                promise, count, expected.elements(), first, found.ToFloats()[first],
                                expected.ToFloats()[first]));
}

}  // namespace npukit::conformance
