#include "conformance/cases/buffer_cases.h"

#include <algorithm>
#include <utility>

#include "conformance/cases/expectations.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

constexpr int64_t kMarkBytes = 4099;

struct Extent {
  int64_t bytes;
  bool is_limited;
};

Extent ExtentOf(int64_t wanted, const Trial& trial) {
  const int64_t affordable = std::min(wanted, trial.memory_bytes / 2);
  if (trial.limits.Check({{"buffer_bytes", affordable}}).ok()) return {affordable, false};
  return {trial.limits.values().at("buffer_bytes"), true};
}

// Places for marks that do not overlap: across each power of two, at both ends, and between.
std::vector<int64_t> MarkOffsets(int64_t size, Random& random) {
  std::vector<int64_t> offsets = {0};
  for (int64_t boundary = 1 << 15; boundary + 3 * kMarkBytes < size; boundary *= 2) {
    const int64_t room = std::min(boundary, size - boundary) - 3 * kMarkBytes;
    offsets.push_back(boundary - kMarkBytes / 2);
    offsets.push_back(boundary + kMarkBytes + random.Below(1000) * (room / 1000));
  }
  offsets.push_back(size - kMarkBytes);
  return offsets;
}

// One write of the whole buffer, then small writes, and copies between its ends.
absl::Status Exercise(const Device& device, int64_t size, Random& random) {
  NPUKIT_ASSIGN_OR_RETURN(const Buffer buffer, device.CreateBuffer({.size = size}));
  Tensor image = UntouchedZeros({DType::kU8, {size}});
  const std::span<std::byte> bytes = image.mutable_bytes();
  const std::vector<int64_t> offsets = MarkOffsets(size, random);
  const auto mark = [&](int64_t offset) { return bytes.subspan(offset, kMarkBytes); };
  const auto check = [&](std::string_view promise) {
    for (const int64_t offset : offsets)
      NPUKIT_RETURN_IF_ERROR(ExpectContents(buffer, mark(offset), promise, offset));
    return absl::OkStatus();
  };
  NPUKIT_RETURN_IF_ERROR(check("a new buffer holds zeros"));
  for (const int64_t offset : offsets)
    std::ranges::copy(Noise(random, kMarkBytes), mark(offset).begin());
  NPUKIT_RETURN_IF_ERROR(buffer.Write(0, bytes));
  NPUKIT_RETURN_IF_ERROR(check("one write fills a large buffer"));
  for (const int64_t offset : offsets) {
    std::ranges::copy(Noise(random, kMarkBytes), mark(offset).begin());
    NPUKIT_RETURN_IF_ERROR(buffer.Write(offset, mark(offset)));
  }
  NPUKIT_RETURN_IF_ERROR(check("writes at large offsets land there"));
  NPUKIT_RETURN_IF_ERROR(ExpectContents(buffer, bytes.first(std::min<int64_t>(size, 5 << 24)),
                                        "a large read gives all its bytes"));

  NPUKIT_ASSIGN_OR_RETURN(const Buffer small, device.CreateBuffer({.size = kMarkBytes}));
  for (const int64_t offset : offsets) {
    NPUKIT_RETURN_IF_ERROR(small.CopyFrom(0, buffer, offset, kMarkBytes));
    NPUKIT_RETURN_IF_ERROR(ExpectContents(
        small, mark(offset), absl::StrCat("a copy from offset ", offset, " comes from there")));
    std::ranges::copy(Noise(random, kMarkBytes), mark(offset).begin());
    NPUKIT_RETURN_IF_ERROR(small.Write(0, mark(offset)));
    NPUKIT_RETURN_IF_ERROR(buffer.CopyFrom(offset, small, 0, kMarkBytes));
  }
  NPUKIT_RETURN_IF_ERROR(check("copies to large offsets land there"));

  // A device may stage a copy on the host, so it is kept short of the whole half.
  const int64_t length = std::min<int64_t>(size / 2, 5 << 26);
  NPUKIT_RETURN_IF_ERROR(buffer.CopyFrom(size - length, buffer, 0, length));
  for (const int64_t offset : offsets) {
    if (offset + kMarkBytes > length) break;
    NPUKIT_RETURN_IF_ERROR(ExpectContents(buffer, mark(offset), "a large copy moves all its bytes",
                                          size - length + offset));
  }
  return absl::OkStatus();
}

Case MakeCase(std::string name, int64_t wanted) {
  return {.name = std::move(name),
          .run = [wanted](const Plugin& plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
            NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, 1));
            const auto [size, is_limited] = ExtentOf(wanted, trial);
            if (is_limited) {
              NPUKIT_RETURN_IF_ERROR(
                  ExpectRefusalPastLimits(device.CreateBuffer({.size = size + 1}).status(),
                                          trial.limits, {{"buffer_bytes", size + 1}}));
            }
            Random random(trial.seed);
            NPUKIT_RETURN_IF_ERROR(Exercise(device, size, random));
            return TensorMap();
          },
          .judge =
              [wanted](const Plugin&, const Trial& trial, const TensorMap&) {
                const auto [size, is_limited] = ExtentOf(wanted, trial);
                Judgement judgement{.sizes = {{"buffer_bytes", size}}};
                if (is_limited) judgement.refusals = {"buffer_bytes"};
                return judgement;
              },
          .is_long = true};
}

}  // namespace

std::vector<Case> BufferCases() {
  return {MakeCase("size/buffer/transfers", (5 << 24) + 3),
          MakeCase("huge/buffer", (int64_t{17} << 28) + 3)};
}

}  // namespace npukit::conformance
