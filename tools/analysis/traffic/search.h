// Finds the fewest chips that serve a trace within limits at the 99th percentile.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SEARCH_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SEARCH_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "tools/analysis/traffic/design.h"

namespace npukit::traffic {

struct SearchOptions {
  // What its compile options fix is not searched.
  ServerDesign base;
  Fleet fleet;
  Limits limits;
  std::vector<Quantization> formats;
  int64_t max_chips = 1024;

  // Is given a line for each design, from one thread at a time.
  std::function<void(std::string_view)> progress;
};

// The cheapest design of one format and parallelism.
struct Finding {
  int64_t chips() const { return replicas * chips_per_replica; }

  // What has `traffic` simulate it.
  std::string Flags() const;

  CompileOptions options;
  int64_t chips_per_replica = 1;

  // 0 if no design meets the limits.
  int64_t replicas = 0;

  // What rules out fewer chips or, without replicas, any.
  std::string binds;
  Json metrics;
};

// Fewest chips first, and those that meet no limits last.
absl::StatusOr<std::vector<Finding>> Search(const Trace& trace, const SearchOptions& options);

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_SEARCH_H_
