// Requests and when they arrive: from a file, or drawn at a rate.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_TRACE_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_TRACE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npukit::traffic {

inline constexpr int64_t kMaxTraceBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxRequests = 10'000'000;

// The tokens that one of Mooncake's `hash_ids` stands for.
inline constexpr int64_t kTokensPerHash = 512;

struct Arrival {
  double seconds = 0;
  int64_t prompt_tokens = 0;
  int64_t new_tokens = 0;

  // Prompts have the same tokens for as long as these are the same.
  std::vector<int64_t> hash_ids;
};

// In order of time, from 0.
using Trace = std::vector<Arrival>;

// Azure's or Vidur's CSV, or Mooncake's JSON lines. `source` names the text in errors.
absl::StatusOr<Trace> ParseTrace(std::string_view text, const std::string& source);
absl::StatusOr<Trace> LoadTrace(const std::string& path);

// A Poisson process of `count` requests that are all like `shape`.
absl::StatusOr<Trace> DrawTrace(double rate, int64_t count, const Arrival& shape, uint64_t seed);

// Stretches time so that the mean rate is `rate` requests a second.
absl::Status SetRate(double rate, Trace& trace);

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_TRACE_H_
