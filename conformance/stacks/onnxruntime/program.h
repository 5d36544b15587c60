// A compiled graph. It is cut at each op of attention.h, and the nodes between two cuts become one
// ONNX model. Weights are inputs of those models, so they are read where they lie.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_PROGRAM_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "conformance/stacks/onnxruntime/graph.h"
#include "conformance/stacks/onnxruntime/session.h"
#include "conformance/stacks/onnxruntime/step.h"

namespace npukit::ort {

struct Memory {
  std::span<std::byte> bytes;
  bool constant = false;
};

class Program {
 public:
  Program(const Runtime& runtime, Graph graph);

  // The steps refer to the graph.
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Graph& graph() const { return graph_; }

  // Throws NPUKIT_INVALID_ARGUMENT, before it writes anything, if the buffers do not fit the graph.
  void Run(const std::vector<Memory>& parameters, const std::vector<Memory>& outputs);

 private:
  struct Stage {
    std::unique_ptr<Step> step;
    std::vector<int32_t> results;  // The nodes that need memory before the step runs.
    int32_t end;                   // The step's nodes come before this one.
  };

  void AddModel(const Runtime& runtime, int32_t start, int32_t end);
  Addresses Bind(const std::vector<Memory>& parameters, const std::vector<Memory>& outputs) const;

  const Graph graph_;
  std::vector<int32_t> parameters_;

  // For each node, the last that reads it. An output is read after the last node.
  std::vector<int32_t> last_use_;
  std::vector<Stage> stages_;
};

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_PROGRAM_H_
