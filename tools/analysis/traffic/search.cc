#include "tools/analysis/traffic/search.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "sdk/compiler/module.h"
#include "tools/analysis/traffic/metrics.h"

namespace npukit::traffic {

namespace {

constexpr int64_t kMostChipsPerReplica = 64;

std::string FormatOf(const CompileOptions& options) {
  return options.ToJson()["quantization"].as_string();
}

class Searcher {
 public:
  Searcher(const Trace& trace, const SearchOptions& options) : trace_(trace), options_(options) {}

  // Doubles the chips of a replica for as long as that could lower their total.
  absl::StatusOr<std::vector<Finding>> OfFormat(Quantization format) {
    const ModuleOptions& given = options_.base.options.decoder;
    const bool is_fixed = options_.base.source.is_package() || given.tensor_parallel_size > 0 ||
                          given.expert_parallel_size > 0 || !given.device_map.empty();
    std::vector<Finding> findings;
    int64_t best = options_.max_chips + 1;
    for (int64_t width = 1; width < best && width <= (is_fixed ? 1 : kMostChipsPerReplica);
         width *= 2) {
      const int64_t earlier = best;
      for (const bool by_experts : {false, true}) {
        if (by_experts && (width == 1 || !HasExperts())) continue;
        CompileOptions options = options_.base.options;
        options.decoder.quantization = format;
        if (!is_fixed) options.decoder.tensor_parallel_size = width;
        if (by_experts) options.decoder.expert_parallel_size = width;
        NPUKIT_ASSIGN_OR_RETURN(Finding finding,
                                OfLayout(options, std::min(options_.max_chips, 2 * best)));
        if (finding.replicas == 1 && !findings.empty() && findings.back().replicas == 0)
          finding.binds = "on fewer chips, " + findings.back().binds;
        if (finding.replicas > 0) best = std::min(best, finding.chips());
        Report(finding);
        findings.push_back(std::move(finding));
      }
      if (earlier <= options_.max_chips &&
          (findings.back().replicas == 0 || findings.back().chips() > earlier) && best == earlier)
        break;
    }
    return findings;
  }

 private:
  // The fewest replicas that pass, or 0, and why one fewer does not.
  struct Count {
    int64_t replicas = 0;
    std::string binds;
  };

  bool HasExperts() const {
    const Json& config = options_.base.source.config();
    return std::ranges::any_of(
        std::array{"num_local_experts", "num_experts", "n_routed_experts", "num_experts_per_tok"},
        [&](const char* key) {
          return config[key].as_int() > 1 || config["text_config"][key].as_int() > 1;
        });
  }

  void Report(const Finding& finding) {
    if (!options_.progress) return;
    const std::scoped_lock lock(mutex_);
    options_.progress(absl::StrCat(
        "format ", FormatOf(finding.options), ", ", finding.chips_per_replica, " chips a replica: ",
        finding.replicas > 0 ? absl::StrCat(finding.chips(), " chips") : finding.binds));
  }

  // What the fleet fails by. Empty if it passes, and then `metrics` is set.
  absl::StatusOr<std::string> Try(const Server& server, int64_t replicas, Json& metrics) const {
    Fleet fleet = options_.fleet;
    fleet.replicas = replicas;
    const Limits& limits = options_.limits;
    NPUKIT_ASSIGN_OR_RETURN(
        const Result result,
        Simulate(trace_, server, fleet,
                 {.limits = limits, .tolerated = std::ssize(trace_) / 100 + 1}));
    bool is_late = result.late_first_tokens >= result.slow_replies;
    if (!result.abandoned) {
      const Json found = Metrics(trace_, result, limits);
      is_late = found["p99_ttft_ms"].as_double() > limits.first_token * 1e3;
      if (!is_late && found["p99_tpot_ms"].as_double() <= limits.per_token * 1e3) {
        metrics = found;
        return "";
      }
    }
    return absl::StrCat(is_late ? "time to first token" : "time per output token",
                        result.peak_cache_use > 0.98 ? ", with the cache full" : "");
  }

  // With `expects_most`, that number is tried first, which soon ends the search for a poor design.
  absl::StatusOr<Count> FewestReplicas(const Server& server, int64_t most, bool expects_most,
                                       Json& metrics) const {
    Count count;
    int64_t failed = 0;
    for (int64_t replicas = expects_most ? most : 1; failed < most && count.replicas != failed + 1;
         replicas = count.replicas > 0 ? (failed + count.replicas) / 2
                                       : std::min(2 * replicas, most)) {
      NPUKIT_ASSIGN_OR_RETURN(std::string fault, Try(server, replicas, metrics));
      (fault.empty() ? count.replicas : failed) = replicas;
      if (!fault.empty()) count.binds = std::move(fault);
    }
    return count;
  }

  // Empty if the server has been loaded, and can hold every request.
  absl::StatusOr<std::string> WhyUnfit(const absl::StatusOr<SimulatedServer>& loaded) const {
    if (absl::IsResourceExhausted(loaded.status())) return "the model does not fit in memory";
    NPUKIT_RETURN_IF_ERROR(loaded.status());
    const int64_t capacity = serving::Scheduler(loaded->Limited().schedule).capacity();
    for (const Arrival& arrival : trace_) {
      const int64_t length = arrival.prompt_tokens + arrival.new_tokens - 1;
      if (length > loaded->options().max_seq_len)
        return InvalidArgument("a request has ", length + 1, " tokens, and `max_seq_len` is ",
                               loaded->options().max_seq_len, "; raise --max-seq-len");
      if (length > capacity) return "the longest request does not fit in the cache";
    }
    return "";
  }

  absl::StatusOr<Finding> OfLayout(const CompileOptions& given, int64_t most_chips) const {
    ServerDesign design = options_.base;
    design.options = given;
    const bool is_package = design.source.is_package();
    const bool chunks_are_open =
        !is_package && given.prefill_chunk_size == 0 && given.prefill_chunk_sizes.empty();
    const bool slots_are_open =
        !is_package && given.batch_size == 0 && given.decoder_batch_sizes.empty();
    if (chunks_are_open) design.options.prefill_chunk_sizes = {128, 512, 2048};
    Finding finding{.options = given,
                    .chips_per_replica = std::max<int64_t>(given.decoder.tensor_parallel_size, 1)};
    absl::StatusOr<SimulatedServer> loaded = SimulatedServer::Load(design, trace_);
    // Some numbers of chips cannot share a model's heads or experts.
    if (given.decoder.tensor_parallel_size >
            std::max<int64_t>(options_.base.options.decoder.tensor_parallel_size, 1) &&
        (absl::IsInvalidArgument(loaded.status()) || absl::IsUnimplemented(loaded.status()))) {
      finding.binds = loaded.status().message();
      return finding;
    }
    NPUKIT_ASSIGN_OR_RETURN(finding.binds, WhyUnfit(loaded));
    if (!finding.binds.empty()) return finding;
    finding.chips_per_replica = loaded->Limited().chips;
    const int64_t most = std::min(most_chips / finding.chips_per_replica, kMaxReplicas);
    finding.binds = "a replica has too many chips";
    const int64_t all_slots = loaded->options().batch_size;
    for (const int64_t chunk :
         chunks_are_open ? std::vector<int64_t>{512, 2048, 128} : std::vector{INT64_MAX}) {
      for (int64_t slots = all_slots;
           slots >= (slots_are_open ? std::min<int64_t>(all_slots, 16) : all_slots); slots /= 2) {
        const bool has_best = finding.replicas > 0;
        NPUKIT_ASSIGN_OR_RETURN(
            const Count count,
            FewestReplicas(loaded->Limited(slots, chunk), has_best ? finding.replicas - 1 : most,
                           has_best, finding.metrics));
        if (!count.binds.empty() && (count.replicas > 0 || !has_best)) finding.binds = count.binds;
        if (count.replicas > 0) {
          finding.replicas = count.replicas;
          finding.options = design.options;
          finding.options.batch_size = slots;
          std::erase_if(finding.options.prefill_chunk_sizes,
                        [&](int64_t size) { return size > chunk; });
        }
        // Fewer slots can only shorten each step.
        if (count.binds.starts_with("time to first")) break;
      }
    }
    if (finding.replicas == 0) return finding;
    loaded = absl::CancelledError();
    return Confirm(std::move(finding), most);
  }

  // Compiles just that design, as `traffic` would, since its cache and graphs differ a little.
  absl::StatusOr<Finding> Confirm(Finding finding, int64_t most) const {
    ServerDesign design = options_.base;
    design.options = finding.options;
    NPUKIT_ASSIGN_OR_RETURN(const SimulatedServer loaded, SimulatedServer::Load(design, trace_));
    for (; finding.replicas <= most; ++finding.replicas) {
      NPUKIT_ASSIGN_OR_RETURN(std::string fault,
                              Try(loaded.Limited(), finding.replicas, finding.metrics));
      if (fault.empty()) {
        if (finding.replicas == 1) finding.binds = "nothing: one replica is enough";
        return finding;
      }
      finding.binds = std::move(fault);
    }
    finding.replicas = 0;
    return finding;
  }

  const Trace& trace_;
  const SearchOptions& options_;
  std::mutex mutex_;
};

}  // namespace

std::string Finding::Flags() const {
  std::string flags = absl::StrCat("--replicas ", replicas);
  const auto add = [&](std::string_view flag, int64_t value) {
    if (value > 0) absl::StrAppend(&flags, " ", flag, " ", value);
  };
  add("--tensor-parallel", options.decoder.tensor_parallel_size);
  add("--expert-parallel", options.decoder.expert_parallel_size);
  add("--batch-size", options.batch_size);
  if (!options.prefill_chunk_sizes.empty())
    absl::StrAppend(&flags, " --prefill-chunk-sizes ",
                    absl::StrJoin(options.prefill_chunk_sizes, ","));
  if (options.decoder.quantization != Quantization::kNone)
    flags += " --quantize " + FormatOf(options);
  return flags;
}

absl::StatusOr<std::vector<Finding>> Search(const Trace& trace, const SearchOptions& options) {
  Searcher searcher(trace, options);
  std::vector<std::future<absl::StatusOr<std::vector<Finding>>>> searches;
  searches.reserve(options.formats.size());
  for (const Quantization format : options.formats)
    searches.push_back(std::async(std::launch::async, &Searcher::OfFormat, &searcher, format));
  std::vector<Finding> findings;
  for (auto& search : searches) {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Finding> found, search.get());
    findings.insert(findings.end(), found.begin(), found.end());
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return each.replicas > 0 ? each.chips() : INT64_MAX;
  });
  return findings;
}

}  // namespace npukit::traffic
