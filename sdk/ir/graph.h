// The graph IR: a list of nodes in execution order, each defining one value. An op with several
// results is followed by a `result` node for each but the first. docs/ops.md specifies the ops.
#ifndef NPUKIT_SDK_IR_GRAPH_H_
#define NPUKIT_SDK_IR_GRAPH_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit {

// An op set is a version of docs/ops.md. Each holds all of the one before.
inline constexpr int kNewestOpSet = 2;

// Stored formats and the device ABI name ops by string, so this order is free to change. An op that
// is listed here and lacks its definition, its reference or its lowering is a link error.
enum class Op : uint8_t {
  kInput,
  kWeight,
  kState,

  // A further result of the node before it. Every op after this one computes something.
  kResult,

  kReshape,
  kTranspose,
  kSlice,
  kConcat,
  kPad,
  kGather,
  kCast,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kAffine,
  kActivation,
  kGated,
  kUnary,
  kMean,
  kSoftmax,
  kRmsNorm,
  kLayerNorm,
  kGroupNorm,
  kBatchNorm,
  kLinear,
  kQuantizedLinear,
  kMatmul,
  kConv,
  kPool,
  kUpsample,
  kRopeTable,
  kRope,
  kAttention,
  kKvWrite,
  kPagedAttention,
  kAllReduce,
  kAllGather,
  kSelect,
  kTopK,
  kGatherElements,
  kFakeQuantize,
  kExpertLinear,
  kGatedDeltaRule,

  kCount,
};

// The index of the node that defines a value.
using ValueId = int32_t;

// Stands for an optional operand that is not given.
inline constexpr ValueId kNoValue = -1;

inline constexpr int64_t kMaxNodes = 1 << 20;
inline constexpr int kMaxChips = 64;

// Floats are doubles here, whatever the precision of the graph.
using Attribute = std::variant<int64_t, double, std::string, std::vector<int64_t>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  Op op = Op::kInput;
  std::vector<ValueId> operands;
  Attributes attributes;
  TensorType type;

  // What a parameter binds to. For other nodes, a label such as "layers.3.mlp.up".
  std::string name;

  // Tells the precision pass to leave this value's type alone. Devices never see it.
  bool pinned = false;

  // A verified node has every attribute of its op.
  int64_t Int(std::string_view key) const;
  double Float(std::string_view key) const;
  const std::string& String(std::string_view key) const;
  const std::vector<int64_t>& Ints(std::string_view key) const;

  // Inputs, weights and states are bound to buffers at execution.
  bool is_parameter() const { return op == Op::kInput || op == Op::kWeight || op == Op::kState; }

  // Whether the buffer holds a different value for each chip, one after the other.
  bool is_sharded() const { return (op == Op::kWeight || op == Op::kState) && Int("sharded") != 0; }

  bool operator==(const Node& other) const = default;
};

struct Output {
  std::string name;
  ValueId value = kNoValue;

  bool operator==(const Output& other) const = default;
};

struct Graph {
  std::string name;

  // Every chip runs every node. Types describe one chip's value.
  int chips = 1;

  std::vector<Node> nodes;
  std::vector<Output> outputs;

  // No node uses anything of a later op set.
  int op_set = 1;

  const TensorType& type(ValueId value) const { return nodes[value].type; }

  // The parameters in node order, which is the order of the buffers at execution.
  std::vector<ValueId> Parameters() const;

  // For each value, how many operands and outputs refer to it.
  std::vector<int> UseCounts() const;

  // The type of the buffer behind a parameter: a sharded one gains a leading axis of chips.
  TensorType BufferType(ValueId parameter) const;

  bool operator==(const Graph& other) const = default;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_GRAPH_H_
