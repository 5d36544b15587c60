#include "tools/analysis/traffic/metrics.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace npukit::traffic {

namespace {

double Ratio(double amount, double total) { return total > 0 ? amount / total : 0; }

}  // namespace

Distribution::Distribution(std::string name, std::vector<std::pair<double, int64_t>> samples)
    : name_(std::move(name)), samples_(std::move(samples)) {
  std::ranges::sort(samples_);
  for (auto& [value, count] : samples_) {
    value *= 1e3;
    count_ += count;
  }
}

double Distribution::Mean() const {
  double sum = 0;
  for (const auto& [value, count] : samples_) sum += value * count;
  return Ratio(sum, count_);
}

double Distribution::Deviation() const {
  const double mean = Mean();
  double sum = 0;
  for (const auto& [value, count] : samples_) sum += (value - mean) * (value - mean) * count;
  return std::sqrt(Ratio(sum, count_));
}

double Distribution::Percentile(double percent) const {
  double rank = percent / 100 * (count_ - 1);
  for (size_t i = 0; i < samples_.size(); ++i) {
    const auto [value, count] = samples_[i];
    if (rank <= count - 1 || i + 1 == samples_.size()) return value;
    if (rank < count) return std::lerp(value, samples_[i + 1].first, rank - (count - 1));
    rank -= count;
  }
  return 0;
}

std::vector<Distribution> Latencies(const Trace& trace, const Result& result) {
  std::vector<std::pair<double, int64_t>> first, each, last;
  for (size_t i = 0; i < trace.size(); ++i) {
    const Reply& reply = result.replies[i];
    if (reply.failed) continue;
    first.emplace_back(reply.first_token, 1);
    if (trace[i].new_tokens > 1) each.emplace_back(reply.PerToken(trace[i]), 1);
    last.emplace_back(reply.last_token, 1);
  }
  return {{"ttft", first}, {"tpot", each}, {"itl", result.gaps}, {"e2el", last}};
}

Json Metrics(const Trace& trace, const Result& result, const Limits& limits) {
  int64_t completed = 0, good = 0, input = 0, output = 0, cached = 0, preemptions = 0;
  for (size_t i = 0; i < trace.size(); ++i) {
    const Reply& reply = result.replies[i];
    if (reply.failed) continue;
    ++completed;
    good += reply.first_token <= limits.first_token && reply.last_token <= limits.last_token &&
            reply.PerToken(trace[i]) <= limits.per_token;
    input += trace[i].prompt_tokens;
    output += trace[i].new_tokens;
    cached += reply.cached_tokens;
    preemptions += reply.preemptions;
  }
  const double duration = result.duration;
  double cache_use = 0;
  for (size_t i = 0; i < result.load.size(); ++i)
    cache_use += result.load[i].cache_use *
                 std::min(result.seconds_per_load, duration - i * result.seconds_per_load);
  Json json = Json::Object(
      {{"completed", completed},
       {"failed", std::ssize(trace) - completed},
       {"duration", duration},
       {"total_input_tokens", input},
       {"total_output_tokens", output},
       {"request_throughput", Ratio(completed, duration)},
       {"request_goodput", Ratio(good, duration)},
       {"output_throughput", Ratio(output, duration)},
       {"total_token_throughput", Ratio(input + output, duration)},
       {"preemptions", preemptions},
       {"prefix_hit_tokens", cached},
       {"prefix_hit_rate", Ratio(cached, input)},
       {"mean_cache_use", Ratio(cache_use, duration)},
       {"peak_cache_use", result.peak_cache_use},
       {"joules_per_output_token", result.joules > 0 ? Json(Ratio(result.joules, output)) : Json()},
       {"steps", result.steps}});
  for (const Distribution& each : Latencies(trace, result)) {
    for (const auto& [statistic, value] : {std::pair{"mean", each.Mean()},
                                           {"median", each.Percentile(50)},
                                           {"std", each.Deviation()},
                                           {"p90", each.Percentile(90)},
                                           {"p99", each.Percentile(99)}})
      json.Set(absl::StrCat(statistic, "_", each.name(), "_ms"), value);
  }
  return json;
}

std::string RequestsCsv(const Trace& trace, const Result& result) {
  std::string csv =
      "arrived_at,num_prefill_tokens,num_decode_tokens,failed,replica,ttft_ms,tpot_ms,e2el_ms,"
      "cached_tokens,preemptions\n";
  for (size_t i = 0; i < trace.size(); ++i) {
    const Reply& reply = result.replies[i];
    absl::StrAppendFormat(&csv, "%.6f,%d,%d,", trace[i].seconds, trace[i].prompt_tokens,
                          trace[i].new_tokens);
    csv += reply.failed
               ? "1,,,,,,\n"
               : absl::StrFormat("0,%d,%.4f,%.4f,%.4f,%d,%d\n", reply.replica,
                                 reply.first_token * 1e3, reply.PerToken(trace[i]) * 1e3,
                                 reply.last_token * 1e3, reply.cached_tokens, reply.preemptions);
  }
  return csv;
}

}  // namespace npukit::traffic
