#ifndef NPUKIT_TOOLS_CLI_TRAFFIC_FLAGS_H_
#define NPUKIT_TOOLS_CLI_TRAFFIC_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "tools/analysis/traffic/design.h"
#include "tools/analysis/traffic/simulation.h"
#include "tools/analysis/traffic/trace.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/serving_flags.h"

namespace npukit {

// What `traffic` and `size` share: the requests, the limits on them, and the server.
class TrafficFlags {
 public:
  struct Setup {
    traffic::Trace trace;
    traffic::Limits limits;
    traffic::Fleet fleet;
    traffic::ServerDesign design;
  };

  void Declare(Flags& flags);
  absl::StatusOr<Setup> Open() const;

  const std::string& model() const { return model_.model(); }

 private:
  absl::StatusOr<traffic::Trace> GetTrace() const;

  std::string requests_;
  std::string router_ = "least-loaded";
  std::optional<double> rate_, ttft_ms_, tpot_ms_, e2el_ms_, acceptance_rate_;
  std::optional<int64_t> count_, prompt_tokens_, new_tokens_;
  int64_t seed_ = 0;
  ServingFlags serving_;
  ModelFlags model_;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_TRAFFIC_FLAGS_H_
