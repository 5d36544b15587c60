#ifndef NPUKIT_CONFORMANCE_CASES_GROWTH_WATCH_H_
#define NPUKIT_CONFORMANCE_CASES_GROWTH_WATCH_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "sdk/device/device.h"

namespace npukit::conformance {

// Judges whether a loop leaks. Its first quarter may fill caches. A leak is what then grows in each
// of the other three, so a pool that is enlarged once or twice is none.
class GrowthWatch {
 public:
  // `rounds` is a multiple of 4. The device's memory counts if it declares `memory_in_use`.
  GrowthWatch(Device device, int64_t rounds) : device_(std::move(device)), rounds_(rounds) {}

  // After each round, counted from 0. `work` says what a round is, such as "executions".
  absl::Status Note(int64_t round, std::string_view work);

 private:
  Device device_;
  int64_t rounds_;
  std::vector<std::array<int64_t, 4>> readings_;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CASES_GROWTH_WATCH_H_
