// Estimates every combination of some spec fields and compile options.
#ifndef NPUKIT_TOOLS_ANALYSIS_SWEEP_H_
#define NPUKIT_TOOLS_ANALYSIS_SWEEP_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/compiler/options.h"
#include "sdk/device/device.h"
#include "tools/analysis/estimate.h"

namespace npukit {

inline constexpr int64_t kMaxSweepPoints = 10000;

// What one point is estimated with.
struct Design {
  Plugin device;
  CompileOptions options;
  Workload workload;
};

struct SweepOptions {
  Design base;

  // Each is "NAME=VALUE,VALUE...". A name is a spec field, `spec` for whole presets or files, a
  // compile option, `prompt_tokens` or `new_tokens`.
  std::vector<std::string> axes;

  // The two columns of the Pareto front. Less is better, except for tokens per second and
  // utilisation. An empty `y` is estimated_joules or, if a spec has no energy, peak_tflops.
  std::string x = "seconds";
  std::string y;

  int threads = 0;  // 0 for all.
};

struct SweepResult {
  std::string ToCsv() const;
  std::string ToSvg() const;

  std::vector<std::string> axes;
  std::string x;
  std::string y;

  // An object for each point, with the last axis changing fastest: the axes' values, the figures,
  // `pareto`, and `error` for a design that is too small for the work.
  std::vector<Json> rows;
};

// `estimate` is called from several threads. Any error but a lack of room fails the sweep.
absl::StatusOr<SweepResult> Sweep(
    const SweepOptions& options,
    const std::function<absl::StatusOr<Estimate>(const Design&)>& estimate);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_SWEEP_H_
