#include "sdk/ir/builder.h"

#include <algorithm>
#include <utility>

#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/verifier.h"

namespace npukit {

GraphBuilder::GraphBuilder(std::string name, int chips)
    : graph_{.name = std::move(name), .chips = chips} {}

ValueId GraphBuilder::Input(std::string_view name, TensorType type) {
  return Add({.op = Op::kInput, .type = std::move(type), .name = std::string(name)});
}

ValueId GraphBuilder::Weight(std::string_view name, TensorType type) {
  return Add({.op = Op::kWeight, .type = std::move(type), .name = std::string(name)});
}

ValueId GraphBuilder::State(std::string_view name, TensorType type) {
  return Add({.op = Op::kState, .type = std::move(type), .name = std::string(name)});
}

ValueId GraphBuilder::Add(Op op, std::vector<ValueId> operands, Attributes attributes) {
  return Add({.op = op,
              .operands = std::move(operands),
              .attributes = std::move(attributes),
              .name = label_});
}

ValueId GraphBuilder::Add(Node node) {
  if (std::ssize(graph_.nodes) == kMaxNodes) {
    Fail(InvalidArgument("graph ", graph_.name, " is past the limit of ", kMaxNodes, " nodes"));
  }
  if (!ok()) return kNoValue;
  FillDefaults(node);
  absl::StatusOr<TensorType> type = InferType(graph_, node);
  if (!type.ok()) {
    Fail(type.status());
    return kNoValue;
  }
  node.type = *std::move(type);
  const auto id = static_cast<ValueId>(graph_.nodes.size());
  if (node.is_parameter()) {
    const ValueId earlier = parameters_.try_emplace(node.name, id).first->second;
    if (earlier != id && graph_.nodes[earlier].op == node.op && graph_.type(earlier) == node.type) {
      return earlier;
    }
  }
  graph_.op_set = std::max(graph_.op_set, OldestOpSet(graph_, node));
  const int further_results = FurtherResults(node.op);
  graph_.nodes.push_back(std::move(node));
  for (int64_t index = 1; index <= further_results; ++index) {
    Add({.op = Op::kResult,
         .operands = {id},
         .attributes = {{"index", index}},
         .name = graph_.nodes[id].name});
  }
  return id;
}

ValueId GraphBuilder::Result(ValueId first, int index) {
  if (ok() && index > FurtherResults(graph_.nodes[first].op))
    Fail(InvalidArgument(NameOf(graph_.nodes[first].op), " has no further result ", index));
  return ok() ? first + index : kNoValue;
}

ValueId GraphBuilder::Reshape(ValueId x, Shape shape) {
  return type(x).shape == shape ? x : Add(Op::kReshape, {x}, {{"shape", std::move(shape)}});
}

ValueId GraphBuilder::Transpose(ValueId x, std::vector<int64_t> perm) {
  return Add(Op::kTranspose, {x}, {{"perm", std::move(perm)}});
}

ValueId GraphBuilder::Slice(ValueId x, int64_t axis, int64_t start, int64_t size) {
  return Add(Op::kSlice, {x}, {{"axis", axis}, {"start", start}, {"size", size}});
}

ValueId GraphBuilder::Cast(ValueId x, DType dtype) {
  return Add({.op = Op::kCast, .operands = {x}, .type = {dtype}, .name = label_});
}

ValueId GraphBuilder::Activate(ValueId x, Activation activation) {
  if (activation == Activation::kNone) return x;
  return Add(Op::kActivation, {x}, {{"activation", std::string(NameOf(activation))}});
}

ValueId GraphBuilder::Affine(ValueId x, double scale, double shift) {
  if (scale == 1 && shift == 0) return x;
  return Add(Op::kAffine, {x}, {{"scale", scale}, {"shift", shift}});
}

ValueId GraphBuilder::Pin(ValueId value) {
  if (value != kNoValue) graph_.nodes[value].pinned = true;
  return value;
}

void GraphBuilder::AddOutput(std::string_view name, ValueId value) {
  graph_.outputs.push_back({std::string(name), value});
}

TensorType GraphBuilder::type(ValueId value) const {
  return value == kNoValue ? TensorType{DType::kF32, Shape(kMaxRank, 1)} : graph_.type(value);
}

absl::StatusOr<Graph> GraphBuilder::Finish() && {
  NPUKIT_RETURN_IF_ERROR(status_);
  NPUKIT_RETURN_IF_ERROR(Verify(graph_));
  return std::move(graph_);
}

}  // namespace npukit
