// How a package is scheduled, for a server and for a prediction alike.
#ifndef NPUKIT_SDK_SERVING_POLICY_H_
#define NPUKIT_SDK_SERVING_POLICY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/runtime/decoder.h"
#include "sdk/serving/graph_set.h"
#include "sdk/serving/scheduler.h"

namespace npukit::serving {

struct Policy {
  absl::Status Validate() const;

  // The most tokens in a step. With 0, a step decodes every sequence and prefills one chunk.
  int64_t token_budget = 0;

  // The most tokens that stay cached after their requests have ended. 0 turns prefix caching off.
  int64_t prefix_cache_tokens = INT64_MAX;

  // Whether the device picks the top candidates, where it can.
  bool device_sampling = true;
};

// A package on a device. The decoder must outlive whatever is given this.
struct LoadedDecoder {
  Decoder* decoder = nullptr;
  GraphSet graphs;
};

// Turns off what the model cannot do. `draft` may be null. It shares the main model's block tables
// and slots, so its pools must be at least as large.
absl::StatusOr<SchedulerOptions> ScheduleFor(const LoadedDecoder& model, const LoadedDecoder* draft,
                                             const Policy& policy);

// A sentence for each feature that is off although the policy does not turn it off.
std::vector<std::string> FeaturesTurnedOff(const LoadedDecoder& model, const Policy& policy);

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_POLICY_H_
