// Graphs to and from the plain C structs of the device ABI.
#ifndef NPUKIT_SDK_DEVICE_ABI_GRAPH_H_
#define NPUKIT_SDK_DEVICE_ABI_GRAPH_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/device/npukit_device.h"
#include "sdk/ir/graph.h"

namespace npukit {

// Points into `graph`, which must outlive it.
class AbiGraph {
 public:
  // The graph as a device of ABI 1.`abi_minor` reads it, in `op_set`, which has all its nodes.
  AbiGraph(const Graph& graph, int op_set, uint32_t abi_minor);
  AbiGraph(const AbiGraph&) = delete;
  AbiGraph& operator=(const AbiGraph&) = delete;

  const NpukitGraph* get() const { return &graph_; }

 private:
  std::deque<NpukitAttribute> attributes_;
  std::deque<std::vector<const NpukitAttribute*>> attribute_lists_;
  std::deque<NpukitNode> nodes_;
  std::vector<const NpukitNode*> node_list_;
  std::vector<int32_t> outputs_;
  std::vector<const char*> output_names_;
  NpukitGraph graph_;
};

// The result is verified.
absl::StatusOr<Graph> GraphFromAbi(const NpukitGraph& abi);

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_ABI_GRAPH_H_
