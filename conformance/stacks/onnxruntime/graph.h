// The plug-in's own copy of a graph, which outlives the call to `compile`.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_GRAPH_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_GRAPH_H_

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "sdk/device/npukit_device.h"

namespace npukit::ort {

// ONNX Runtime's C++ API reports failure by exceptions, so this plug-in does too. plugin.cc turns
// them into statuses.
class Error : public std::runtime_error {
 public:
  Error(NpukitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  NpukitStatus status() const { return status_; }

 private:
  NpukitStatus status_;
};

using Shape = std::vector<int64_t>;

int64_t CountElements(const Shape& shape);

// Throws NPUKIT_UNSUPPORTED for an element type that is not of op set 1.
int64_t ElementBytes(int32_t dtype);

struct Type {
  int32_t dtype = NPUKIT_F32;
  Shape shape;

  int64_t Bytes() const { return CountElements(shape) * ElementBytes(dtype); }
};

inline constexpr int32_t kAbsent = -1;

struct Node {
  std::string op;
  Type type;
  std::vector<int32_t> operands;

  // The attributes by kind. A single integer is a list of one.
  std::map<std::string, std::vector<int64_t>> ints;
  std::map<std::string, double> floats;
  std::map<std::string, std::string> strings;

  int64_t Int(const std::string& key) const { return ints.at(key).at(0); }
  float Float(const std::string& key) const { return static_cast<float>(floats.at(key)); }
  bool IsParameter() const { return op == "input" || op == "weight" || op == "state"; }
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<int32_t> outputs;

  const Type& OperandType(const Node& node, int operand) const {
    return nodes.at(node.operands.at(operand)).type;
  }
};

Graph CopyGraph(const NpukitGraph& graph);

// Throws unless every op, attribute and element type is one that this device knows, and every
// operand is an earlier node.
void CheckGraph(const Graph& graph);

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_GRAPH_H_
