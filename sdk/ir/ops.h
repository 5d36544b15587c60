// What each op takes and gives. The definitions are in ops/, in one file for each family of ops.
#ifndef NPUKIT_SDK_IR_OPS_H_
#define NPUKIT_SDK_IR_OPS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"

namespace npukit {

// The values of an `activation` attribute.
enum class Activation : uint8_t {
  kNone,
  kRelu,
  kGelu,
  kGeluTanh,
  kQuickGelu,
  kSilu,
  kTanh,
  kSigmoid
};

std::span<const std::string_view> ActivationNames();
std::string_view NameOf(Activation activation);
std::optional<Activation> ActivationNamed(std::string_view name);

// The values of the `function` attribute of `unary`.
enum class UnaryFunction : uint8_t { kSin, kCos, kExp, kLog, kSqrt };

std::span<const std::string_view> UnaryFunctionNames();
std::string_view NameOf(UnaryFunction function);
std::optional<UnaryFunction> UnaryFunctionNamed(std::string_view name);

// Operand types in the op's order. An optional operand that is not given is null.
using OperandTypes = std::span<const TensorType* const>;

// Gives the shape of the first result. By the time that it runs, the number and the element types
// of the operands are checked, and no integer attribute is negative.
using ShapeRule = absl::StatusOr<Shape> (*)(const Node& node, OperandTypes operands);

struct OperandDefinition {
  // The element types that it may have.
  enum class Kind : uint8_t {
    kAny,
    kFloat,   // f32, bf16 or f16
    kCached,  // A float, or an 8-bit float that has a mantissa
    kScale,   // A float, or any 8-bit float
    kNumber,  // A float, an 8-bit float or i32
    kIndex,   // i32
    kBytes,   // u8
  };

  std::string_view name;
  Kind kind = Kind::kFloat;
  bool optional = false;
  bool may_be_state = false;

  // The first op set that has it. An operand that joins an op later is optional, and comes last.
  int op_set = 1;
};

struct AttributeDefinition {
  std::string_view name;

  // Also fixes the kind of value. An attribute that joins an op later defaults to what the op did.
  Attribute default_value;

  // What a string may hold.
  std::vector<std::string_view> choices;

  // The first op set that has it.
  int op_set = 1;
};

// Something that a device may lack, and declares if it has.
struct Feature {
  std::string_view name;

  // The first op set that has it.
  int op_set = 1;

  // Whether a node of the op needs it. Null if every node does.
  bool (*applies)(const Node& node, OperandTypes operands) = nullptr;
};

struct FurtherResult {
  std::string_view name;

  // `node` is the op's own, and has the type of the first result.
  TensorType (*type)(const Graph& graph, const Node& node);

  // Whether it is the outcome of arithmetic in f32. Otherwise every bit of it is specified.
  bool computed = false;
};

struct OpDefinition {
  // Where the first result's element type comes from.
  enum class Result : uint8_t {
    kDeclared,   // It is whichever type the node says.
    kMoved,      // The op moves elements, so it is the type of the first operand.
    kConverted,  // The op takes elements as they are, and rounds them to the node's type.
    kRounded,    // The op computes, and rounds to whichever float type its node says.
  };

  // Null if the op has none of this name.
  const AttributeDefinition* FindAttribute(std::string_view key) const;

  std::string_view name;
  Result result = Result::kRounded;
  ShapeRule shape_rule = nullptr;
  std::vector<OperandDefinition> operands;
  std::vector<AttributeDefinition> attributes;
  std::vector<Feature> features;
  std::vector<FurtherResult> further_results;

  // Whether the one operand repeats.
  bool variadic = false;

  // Whether it writes to its first operand, a state, which its result then stands for.
  bool updates_state = false;

  // Whether its operand is the values of all chips.
  bool collective = false;

  // AllOps fills this in.
  Op op = Op::kInput;
};

// A family's file specializes this for each of its ops.
template <Op kOp>
OpDefinition Define();

// Parameters and `result` nodes only name values. Every other op needs code on a device.
constexpr bool Computes(Op op) { return op > Op::kResult; }

// An array, indexed by Op, of `entry.operator()<op>()`.
template <typename Entry>
auto TableOfOps(Entry entry) {
  return [&]<size_t... kOps>(std::index_sequence<kOps...>) {
    return std::array{entry.template operator()<static_cast<Op>(kOps)>()...};
  }(std::make_index_sequence<static_cast<size_t>(Op::kCount)>());
}

std::span<const OpDefinition> AllOps();
const OpDefinition& DefinitionOf(Op op);
std::string_view NameOf(Op op);
absl::StatusOr<Op> OpNamed(std::string_view name);

inline bool UpdatesState(Op op) { return DefinitionOf(op).updates_state; }
inline bool IsCollective(Op op) { return DefinitionOf(op).collective; }

// How many `result` nodes follow a node of this op.
inline int FurtherResults(Op op) { return std::ssize(DefinitionOf(op).further_results); }

// Adds the attributes and the optional operands that `node` leaves out.
void FillDefaults(Node& node);

// Checks a node's operands and attributes against its op, and gives its type. The operands are
// values of `graph`. A converted or rounded result takes the element type that `node` already has.
absl::StatusOr<TensorType> InferType(const Graph& graph, const Node& node);

}  // namespace npukit

#endif  // NPUKIT_SDK_IR_OPS_H_
