// Times a graph that a user wrote in text form.
#ifndef NPUKIT_TOOLS_ANALYSIS_GRAPH_FILE_H_
#define NPUKIT_TOOLS_ANALYSIS_GRAPH_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"
#include "tools/analysis/estimate.h"

namespace npukit {

struct GraphFile {
  // `inputs_path` is a safetensors file, or empty. It must hold every i32 parameter on which the
  // time depends, such as attention's spans. Its floats are not used.
  static absl::StatusOr<GraphFile> Load(const std::string& path, const std::string& inputs_path);

  // One execution, on as many chips as the graph has.
  absl::StatusOr<Estimate> Time(Plugin device) const;

  Graph graph;
  TensorMap indices;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_GRAPH_FILE_H_
