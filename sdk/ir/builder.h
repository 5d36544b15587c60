#ifndef NPUKIT_SDK_IR_BUILDER_H_
#define NPUKIT_SDK_IR_BUILDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"
#include "sdk/ir/ops.h"

namespace npukit {

// Appends nodes and infers their types. Results are f32 until the precision pass lowers them.
// The graph gets the oldest op set that has all its nodes.
//
// After an error every call returns kNoValue, and Finish reports that first error.
//
//   GraphBuilder b("mlp");
//   const ValueId x = b.Input("x", {DType::kF32, {4, 8}});
//   b.AddOutput("y", b.Add(Op::kLinear, {x, b.Weight("w", {DType::kF32, {2, 8}})}));
//   absl::StatusOr<Graph> graph = std::move(b).Finish();
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string name, int chips = 1);

  // Asking again for a parameter of the same name and type gives the same value.
  ValueId Input(std::string_view name, TensorType type);
  ValueId Weight(std::string_view name, TensorType type);
  ValueId State(std::string_view name, TensorType type);

  // Trailing optional operands and attributes at their defaults may be left out.
  ValueId Add(Op op, std::vector<ValueId> operands, Attributes attributes = {});

  // As above, keeping the node's name, pin and element type.
  ValueId Add(Node node);

  // Add gives an op's first result. This gives another, counted from 0.
  ValueId Result(ValueId first, int index);

  ValueId Reshape(ValueId x, Shape shape);
  ValueId Transpose(ValueId x, std::vector<int64_t> perm);
  ValueId Slice(ValueId x, int64_t axis, int64_t start, int64_t size);
  ValueId Cast(ValueId x, DType dtype);
  ValueId Activate(ValueId x, Activation activation);

  // `x * scale + shift`.
  ValueId Affine(ValueId x, double scale, double shift = 0);

  // Keeps a value's element type through the precision pass.
  ValueId Pin(ValueId value);

  // Labels the nodes that follow.
  void SetLabel(std::string_view label) { label_ = label; }

  void AddOutput(std::string_view name, ValueId value);
  void Fail(const absl::Status& status) { status_.Update(status); }
  bool ok() const { return status_.ok(); }

  // For kNoValue, a stand-in whose every axis has size 1, so that callers need no check.
  TensorType type(ValueId value) const;
  const Graph& graph() const { return graph_; }

  absl::StatusOr<Graph> Finish() &&;

 private:
  Graph graph_;
  std::string label_;
  std::map<std::string, ValueId, std::less<>> parameters_;
  absl::Status status_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_BUILDER_H_
