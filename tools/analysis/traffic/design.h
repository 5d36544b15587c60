// A model on some chips, as a server whose steps the simulator times.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_DESIGN_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_DESIGN_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "models/pipeline/source.h"
#include "sdk/serving/policy.h"
#include "tools/analysis/traffic/simulation.h"
#include "tools/analysis/traffic/step_costs.h"
#include "tools/analysis/traffic/trace.h"

namespace npukit::traffic {

struct ServerDesign {
  ModelSource source;
  std::optional<ModelSource> draft;
  CompileOptions options;
  Plugin device;
  serving::Policy policy;

  // Whether every step is simulated, and none interpolated.
  bool exact = false;
};

class SimulatedServer {
 public:
  // The trace gives the longest sequence.
  static absl::StatusOr<SimulatedServer> Load(const ServerDesign& design, const Trace& trace);

  // With every size filled in.
  const CompileOptions& options() const { return options_; }
  const serving::LoadedDecoder& model() const { return costs_->model(); }

  // The server, held to fewer slots and smaller chunks than it has. All that this gives share what
  // has been simulated, and so serve one thread at a time.
  Server Limited(int64_t slots = INT64_MAX, int64_t max_chunk = INT64_MAX) const;

 private:
  CompileOptions options_;
  Server server_;
  std::shared_ptr<StepCosts> costs_;
  std::shared_ptr<StepCosts> draft_costs_;
};

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_DESIGN_H_
