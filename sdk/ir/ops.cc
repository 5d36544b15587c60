#include "sdk/ir/ops.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

using Kind = OperandDefinition::Kind;
using Result = OpDefinition::Result;

constexpr std::array<std::string_view, 8> kActivationNames = {
    "none", "relu", "gelu", "gelu_tanh", "quick_gelu", "silu", "tanh", "sigmoid"};
constexpr std::array<std::string_view, 5> kFunctionNames = {"sin", "cos", "exp", "log", "sqrt"};

template <typename Enum>
std::optional<Enum> Named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

absl::Status CheckAttributes(const OpDefinition& definition, const Attributes& attributes) {
  for (const auto& [key, value] : attributes) {
    const AttributeDefinition* expected = definition.FindAttribute(key);
    if (expected == nullptr) return InvalidArgument("no attribute ", key);
    if (expected->default_value.index() != value.index()) {
      return InvalidArgument("attribute ", key, " has the wrong kind of value");
    }
    if (const auto* number = std::get_if<double>(&value); number && !std::isfinite(*number)) {
      return InvalidArgument("attribute ", key, " is not finite");
    }
    if (const auto* number = std::get_if<int64_t>(&value);
        number && (*number < 0 || *number > kMaxElements)) {
      return InvalidArgument("attribute ", key, " is ", *number, "; it must be from 0 to 2^44");
    }
    if (const auto* text = std::get_if<std::string>(&value);
        text && std::ranges::count(expected->choices, *text) == 0) {
      return InvalidArgument(key, " \"", *text, "\" is not one of ",
                             absl::StrJoin(expected->choices, ", "));
    }
  }
  if (attributes.size() != definition.attributes.size()) {
    return InvalidArgument("an attribute is missing");
  }
  return absl::OkStatus();
}

bool Accepts(Kind kind, DType dtype) {
  const bool is_float = IsFloat(dtype) && dtype != DType::kF64;
  switch (kind) {
    case Kind::kAny:
      return is_float || dtype == DType::kI32 || dtype == DType::kU8;
    case Kind::kFloat:
      return is_float && !IsFloat8(dtype);
    case Kind::kCached:
      return is_float && dtype != DType::kF8E8M0;
    case Kind::kScale:
      return is_float;
    case Kind::kNumber:
      return is_float || dtype == DType::kI32;
    case Kind::kIndex:
      return dtype == DType::kI32;
    case Kind::kBytes:
      break;
  }
  return dtype == DType::kU8;
}

Kind KindOf(Result result) {
  if (result == Result::kRounded) return Kind::kFloat;
  return result == Result::kConverted ? Kind::kCached : Kind::kAny;
}

absl::StatusOr<std::vector<const TensorType*>> CheckOperands(const OpDefinition& definition,
                                                             const Graph& graph, const Node& node) {
  const size_t count = node.operands.size();
  if (definition.variadic ? count == 0 : count != definition.operands.size()) {
    return InvalidArgument("takes ", definition.operands.size(), " operands, not ", count);
  }
  std::vector<const TensorType*> types(count);
  for (size_t i = 0; i < count; ++i) {
    const OperandDefinition& operand = definition.operands[definition.variadic ? 0 : i];
    const ValueId id = node.operands[i];
    if (id == kNoValue && operand.optional) continue;
    if (id < 0 || id >= std::ssize(graph.nodes)) {
      return InvalidArgument("operand ", operand.name, " is missing");
    }
    types[i] = &graph.type(id);
    if (!Accepts(operand.kind, types[i]->dtype)) {
      return InvalidArgument("operand ", operand.name, " cannot be ", ToString(*types[i]));
    }
  }
  return types;
}

absl::StatusOr<TensorType> InferFurther(const Graph& graph, const Node& producer, int64_t index) {
  if (index < 1 || index > FurtherResults(producer.op))
    return InvalidArgument(NameOf(producer.op), " has no further result ", index);
  return DefinitionOf(producer.op).further_results[index - 1].type(graph, producer);
}

absl::StatusOr<TensorType> Infer(const OpDefinition& definition, const Graph& graph,
                                 const Node& node) {
  NPUKIT_RETURN_IF_ERROR(CheckAttributes(definition, node.attributes));
  NPUKIT_ASSIGN_OR_RETURN(const auto operands, CheckOperands(definition, graph, node));
  if (node.op == Op::kResult)
    return InferFurther(graph, graph.nodes[node.operands[0]], node.Int("index"));
  absl::StatusOr<Shape> shape = definition.shape_rule(node, operands);
  if (!shape.ok()) {
    const auto describe = [](std::string* out, const TensorType* type) {
      out->append(type == nullptr ? "_" : ToString(*type));
    };
    return InvalidArgument(shape.status().message(), "; the operands are ",
                           absl::StrJoin(operands, ", ", describe));
  }
  NPUKIT_RETURN_IF_ERROR(ValidateShape(*shape));
  const DType dtype = definition.result == Result::kMoved ? operands[0]->dtype : node.type.dtype;
  TensorType type{dtype, *std::move(shape)};
  if (type.elements() == 0 || !Accepts(KindOf(definition.result), dtype)) {
    return InvalidArgument("the result cannot be ", ToString(type));
  }
  return type;
}

}  // namespace

std::span<const std::string_view> ActivationNames() { return kActivationNames; }

std::string_view NameOf(Activation activation) {
  return kActivationNames[static_cast<int>(activation)];
}

std::optional<Activation> ActivationNamed(std::string_view name) {
  return Named<Activation>(kActivationNames, name);
}

std::span<const std::string_view> UnaryFunctionNames() { return kFunctionNames; }

std::string_view NameOf(UnaryFunction function) {
  return kFunctionNames[static_cast<int>(function)];
}

std::optional<UnaryFunction> UnaryFunctionNamed(std::string_view name) {
  return Named<UnaryFunction>(kFunctionNames, name);
}

const AttributeDefinition* OpDefinition::FindAttribute(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, &AttributeDefinition::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::span<const OpDefinition> AllOps() {
  static const auto* const ops = new auto(TableOfOps([]<Op kOp>() {
    OpDefinition definition = Define<kOp>();
    definition.op = kOp;
    return definition;
  }));
  return *ops;
}

const OpDefinition& DefinitionOf(Op op) { return AllOps()[static_cast<int>(op)]; }

std::string_view NameOf(Op op) { return DefinitionOf(op).name; }

absl::StatusOr<Op> OpNamed(std::string_view name) {
  for (const OpDefinition& definition : AllOps()) {
    if (definition.name == name) return definition.op;
  }
  return Unsupported("unknown op \"", name, "\"");
}

void FillDefaults(Node& node) {
  const OpDefinition& definition = DefinitionOf(node.op);
  for (const AttributeDefinition& attribute : definition.attributes)
    node.attributes.try_emplace(std::string(attribute.name), attribute.default_value);
  if (node.operands.size() < definition.operands.size()) {
    node.operands.resize(definition.operands.size(), kNoValue);
  }
}

absl::StatusOr<TensorType> InferType(const Graph& graph, const Node& node) {
  absl::StatusOr<TensorType> type = Infer(DefinitionOf(node.op), graph, node);
  if (type.ok()) return type;
  return WithContext(type.status(), absl::StrCat(NameOf(node.op), " \"", node.name, "\""));
}

}  // namespace npukit
