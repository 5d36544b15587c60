// What a simulation showed, under the names of `vllm bench serve`.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_METRICS_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_METRICS_H_

#include <string>
#include <utility>
#include <vector>

#include "sdk/base/json.h"
#include "tools/analysis/traffic/simulation.h"
#include "tools/analysis/traffic/trace.h"

namespace npukit::traffic {

// Of times in seconds, each with a count. It answers in milliseconds, and with 0 if it is empty.
class Distribution {
 public:
  Distribution(std::string name, std::vector<std::pair<double, int64_t>> samples);

  const std::string& name() const { return name_; }
  double Mean() const;
  double Deviation() const;

  // Between the two nearest samples, as numpy has it.
  double Percentile(double percent) const;

 private:
  std::string name_;
  std::vector<std::pair<double, int64_t>> samples_;
  int64_t count_ = 0;
};

// ttft, tpot, itl and e2el.
std::vector<Distribution> Latencies(const Trace& trace, const Result& result);

// Goodput counts the requests within `limits`.
Json Metrics(const Trace& trace, const Result& result, const Limits& limits);

// A row for each request.
std::string RequestsCsv(const Trace& trace, const Result& result);

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_METRICS_H_
