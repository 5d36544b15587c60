#include "tools/cli/traffic_flags.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "sdk/base/status.h"
#include "tools/analysis/estimate.h"

namespace npukit {

void TrafficFlags::Declare(Flags& flags) {
  flags.Group("Requests");
  flags.Add("--requests", &requests_, "A trace: Azure's or Vidur's CSV, or Mooncake's JSON lines");
  flags.Add("--rate", &rate_,
            "Requests a second: Poisson arrivals, or the mean to stretch a trace to");
  flags.Add("--count", &count_,
            "How many requests to draw (default 1000), or to take from the trace's start");
  flags.Add("--prompt-tokens", &prompt_tokens_, "Of each drawn request (default 128)");
  flags.Add("--new-tokens", &new_tokens_, "Of each drawn request (default 128)");
  flags.Add("--seed", &seed_, "For arrivals and for acceptance");
  flags.Group("Limits");
  flags.Add("--ttft-ms", &ttft_ms_, "On the time to the first token");
  flags.Add("--tpot-ms", &tpot_ms_, "On a request's mean time for each later token");
  flags.Add("--e2el-ms", &e2el_ms_, "On the time to the last token; it counts for goodput only");
  serving_.Declare(flags);
  flags.Add("--acceptance-rate", &acceptance_rate_,
            "With --speculative-tokens: the chance that each is accepted");
  flags.Add("--router", &router_, "least-loaded (default), round-robin or prefix");
  model_.Declare(flags);
}

absl::StatusOr<traffic::Trace> TrafficFlags::GetTrace() const {
  if (requests_.empty()) {
    if (!rate_.has_value())
      return InvalidArgument("give --requests FILE, or --rate to draw requests");
    const Workload shape{prompt_tokens_.value_or(128), new_tokens_.value_or(128)};
    NPUKIT_RETURN_IF_ERROR(shape.Validate());
    return traffic::DrawTrace(*rate_, count_.value_or(1000),
                              {0, shape.prompt_tokens, shape.new_tokens}, seed_);
  }
  if (prompt_tokens_.has_value() || new_tokens_.has_value())
    return InvalidArgument(
        "--requests has its own lengths, so it takes no --prompt-tokens or --new-tokens");
  if (count_.value_or(1) < 1)
    return InvalidArgument("--count is ", *count_, "; it must be 1 or more");
  NPUKIT_ASSIGN_OR_RETURN(traffic::Trace trace, traffic::LoadTrace(requests_));
  trace.resize(std::min(std::ssize(trace), count_.value_or(INT64_MAX)));
  if (rate_.has_value()) NPUKIT_RETURN_IF_ERROR(traffic::SetRate(*rate_, trace));
  return trace;
}

absl::StatusOr<TrafficFlags::Setup> TrafficFlags::Open() const {
  Setup setup;
  for (const auto& [flag, given, limit] :
       {std::tuple{"--ttft-ms", ttft_ms_, &setup.limits.first_token},
        {"--tpot-ms", tpot_ms_, &setup.limits.per_token},
        {"--e2el-ms", e2el_ms_, &setup.limits.last_token}}) {
    *limit = given.value_or(INFINITY) / 1e3;
    if (std::isnan(*limit) || *limit <= 0)
      return InvalidArgument(flag, " is ", *given, "; it must be above 0");
  }
  // In the order of Router.
  constexpr std::array kRouters = {"least-loaded", "round-robin", "prefix"};
  const size_t router = std::ranges::find(kRouters, router_) - kRouters.begin();
  if (router == kRouters.size())
    return InvalidArgument("--router is \"", router_,
                           "\"; it must be least-loaded, round-robin or prefix");
  setup.fleet = {.router = static_cast<traffic::Router>(router),
                 .acceptance_rate = acceptance_rate_.value_or(0),
                 .seed = static_cast<uint64_t>(seed_) + 1};
  NPUKIT_ASSIGN_OR_RETURN(setup.trace, GetTrace());
  NPUKIT_ASSIGN_OR_RETURN(setup.design.policy, serving_.GetPolicy());
  NPUKIT_ASSIGN_OR_RETURN(ModelSetup model, model_.Open({.weights = false}));
  NPUKIT_ASSIGN_OR_RETURN(setup.design.draft, serving_.OpenDraft({.weights = false}));
  const bool speculates = model.source.is_package()
                              ? model.Compile()->options.speculative_tokens > 0
                              : model.options.speculative_tokens > 0;
  if (speculates != acceptance_rate_.has_value())
    return InvalidArgument(
        "--speculative-tokens and --acceptance-rate go together, since a prediction has no tokens "
        "to compare");
  setup.design.source = std::move(model.source);
  setup.design.options = std::move(model.options);
  setup.design.device = std::move(model.device);
  return setup;
}

}  // namespace npukit
