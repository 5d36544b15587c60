// Timing without values: no weight is read or allocated. The cycles are those of a real run, but
// for long contexts, which are sampled: see simulator/timing/execution_samples.h.
#ifndef NPUKIT_TOOLS_ANALYSIS_ESTIMATE_H_
#define NPUKIT_TOOLS_ANALYSIS_ESTIMATE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/compile/sizing.h"
#include "sdk/compiler/options.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/usage.h"
#include "tools/analysis/memory_report.h"

namespace npukit {

// Every row of the batch has one such request.
struct Workload {
  absl::Status Validate() const;
  Sizing sizing() const {
    return {.seq_len = prompt_tokens + new_tokens, .enc_seq_len = prompt_tokens};
  }

  int64_t prompt_tokens = 128;
  int64_t new_tokens = 128;
  int64_t images = 0;

  bool operator==(const Workload& other) const = default;
};

struct Estimate {
  // A single graph counts as prefill.
  GenerationUsage usage;

  // For its reports.
  Device device;

  // Of a graph, an encoder or an exported program, which generate no tokens.
  bool is_single_execution = false;

  // Of a model.
  std::optional<MemoryReport> memory;
};

// A model that generates no tokens runs once, on a full batch.
absl::StatusOr<Estimate> EstimateGeneration(Package package, const Workload& workload,
                                            const Plugin& device,
                                            const std::optional<Plugin>& encoder_device = {});

// One execution, with the parameters and the outputs in the device's DRAM. Parameters that `values`
// does not name hold zeros.
absl::StatusOr<Estimate> EstimateGraph(const Graph& graph, const Plugin& device,
                                       const TensorMap& values = {});

// [m,k] x [k,n], of which the second is a weight.
absl::StatusOr<Graph> GemmGraph(int64_t m, int64_t k, int64_t n,
                                Precision precision = Precision::kBf16);

// `work` is such as "all_reduce,4096": a collective, and the bytes of bf16 that each chip gives it.
absl::StatusOr<Graph> CollectiveGraph(std::string_view work, int64_t chips);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_ESTIMATE_H_
