#ifndef NPUKIT_TOOLS_CLI_WORKLOAD_FLAGS_H_
#define NPUKIT_TOOLS_CLI_WORKLOAD_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/analysis/estimate.h"
#include "tools/analysis/graph_file.h"
#include "tools/analysis/sweep.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"

namespace npukit {

// What `estimate` and `sweep` time: a model and its requests, one matrix product or collective, or
// a graph.
class WorkloadFlags {
 public:
  void Declare(Flags& flags);

  bool is_gemm() const { return !gemm_.empty(); }
  int threads() const { return model_.device().threads; }

  // Finds the model's config, and gives the design that the flags describe.
  absl::StatusOr<Design> Open();

  // Lines that name the model and the work.
  std::string Describe(const Estimate& estimate) const;

  // After Open, from any thread.
  absl::StatusOr<Estimate> Run(const Design& design) const;

 private:
  absl::StatusOr<Design> OpenWithoutModel();

  ModelFlags model_;
  Workload workload_;
  std::optional<int64_t> prompt_tokens_;
  std::vector<int64_t> gemm_;
  std::string collective_;
  std::string graph_path_;
  std::string inputs_path_;
  std::optional<GraphFile> graph_;
  ModelSetup setup_;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_WORKLOAD_FLAGS_H_
