#include "tools/analysis/traffic/design.h"

#include <algorithm>
#include <set>
#include <utility>

#include "models/pipeline/serving_package.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "simulator/spec/text_format.h"

namespace npukit::traffic {

namespace {

constexpr int64_t kDefaultSlots = 256;

// A few requests, or many that are alike, cost little to time exactly while each runs alone.
bool HasFewShapes(const Trace& trace) {
  constexpr int64_t kMostRuns = 1024;
  std::set<std::pair<int64_t, int64_t>> shapes;
  int64_t runs = 0;
  for (const Arrival& arrival : trace) {
    if (shapes.emplace(arrival.prompt_tokens, arrival.new_tokens).second)
      runs += arrival.prompt_tokens / 128 + arrival.new_tokens;
    if (runs > kMostRuns) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<SimulatedServer> SimulatedServer::Load(const ServerDesign& design,
                                                      const Trace& trace) {
  if (design.device.api != SimulatorPlugin().api)
    return InvalidArgument("--device must be the simulator, which alone can time without values");
  ServingSizes sizes{.batch_size = kDefaultSlots};
  for (const Arrival& arrival : trace)
    sizes.seq_len = std::max(sizes.seq_len, arrival.prompt_tokens + arrival.new_tokens);
  NPUKIT_ASSIGN_OR_RETURN(
      ServingPackages packages,
      CompileForServing(design.source, design.draft.has_value() ? &*design.draft : nullptr,
                        design.options, sizes, design.device));
  SimulatedServer loaded;
  loaded.options_ = packages.model.options;
  const Exactness exactness = design.exact          ? Exactness::kAll
                              : HasFewShapes(trace) ? Exactness::kLoneSequences
                                                    : Exactness::kNone;
  serving::RunnerOptions running{.device_sampling = design.policy.device_sampling};
  NPUKIT_ASSIGN_OR_RETURN(loaded.costs_,
                          StepCosts::Load(packages.model, design.device, running, exactness));
  if (packages.draft.has_value()) {
    running.is_draft = true;
    NPUKIT_ASSIGN_OR_RETURN(loaded.draft_costs_,
                            StepCosts::Load(*packages.draft, design.device, running, exactness));
  }
  Server& server = loaded.server_;
  NPUKIT_ASSIGN_OR_RETURN(
      server.schedule,
      ScheduleFor(loaded.model(),
                  packages.draft.has_value() ? &loaded.draft_costs_->model() : nullptr,
                  design.policy));
  NPUKIT_ASSIGN_OR_RETURN(const Device probe, Device::Open(design.device));
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, probe.Report("spec"));
  NPUKIT_ASSIGN_OR_RETURN(const sim::LoadedSpec chip, sim::ParseSpec(text));
  const sim::Spec& spec = chip.spec;
  server.speculative_tokens = loaded.options_.speculative_tokens;
  server.chips = std::max<int64_t>(std::ssize(loaded.options_.decoder.device_map), 1);
  server.idle_watts =
      server.chips * (spec.energy.static_watts + spec.cores * spec.energy.static_watts_per_core);
  // Each chip sends its own part of the cache.
  const double rate = spec.fabric.network_gigabytes_per_second * 1e9 *
                      std::max<int64_t>(loaded.options_.decoder.pipeline_parallel_size, 1);
  server.transfer_seconds = [package = std::make_shared<Package>(std::move(packages.model)), rate,
                             latency = spec.fabric.network_latency_ns * 1e-9](int64_t tokens) {
    return latency + CacheBytesPerChip(*package, tokens) / rate;
  };
  return loaded;
}

Server SimulatedServer::Limited(int64_t slots, int64_t max_chunk) const {
  Server server = server_;
  server.schedule.geometry.slots = std::min(server.schedule.geometry.slots, slots);
  server.schedule.max_chunk = max_chunk;
  server.cost = [costs = costs_, draft = draft_costs_,
                 max_chunk](const serving::Step& step) -> absl::StatusOr<Cost> {
    NPUKIT_ASSIGN_OR_RETURN(Cost sum, costs->Of(step, max_chunk));
    for (int64_t pass = 0; draft != nullptr; ++pass) {
      const serving::Step part = DraftPass(step, pass);
      if (part.empty()) break;
      NPUKIT_ASSIGN_OR_RETURN(const Cost cost, draft->Of(part, max_chunk));
      sum = sum + cost;
    }
    return sum;
  };
  return server;
}

}  // namespace npukit::traffic
