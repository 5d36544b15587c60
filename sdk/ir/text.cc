#include "sdk/ir/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/verifier.h"

namespace npukit {
namespace {

std::string Quote(std::string_view text) { return absl::StrCat("\"", absl::CEscape(text), "\""); }

struct AttributePrinter {
  std::string operator()(int64_t value) const { return absl::StrCat(value); }
  std::string operator()(const std::string& value) const { return Quote(value); }
  std::string operator()(const std::vector<int64_t>& value) const { return ToString(value); }
  std::string operator()(double value) const {
    std::array<char, 32> digits;
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
  }
};

// After an error, reads return nothing and the first error stands.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<Graph> Parse() {
    Expect("graph");
    graph_.name = String();
    if (Accept("chips="))
      graph_.chips = static_cast<int>(std::clamp<int64_t>(Int(), 0, kMaxChips + 1));
    const bool has_op_set = Accept("op_set=");
    graph_.op_set = has_op_set ? std::clamp<int64_t>(Int(), 0, INT32_MAX) : kNewestOpSet;
    if (const absl::Status known = CheckKnownOpSet(graph_.op_set); !known.ok())
      Fail(known.message());
    Expect("{");
    while (Accept("%")) ParseNode();
    while (Accept("output")) {
      std::string name = String();
      Expect("=");
      graph_.outputs.push_back({std::move(name), Value()});
    }
    Expect("}");
    if (!Peek().empty()) Fail("text follows the graph");
    NPUKIT_RETURN_IF_ERROR(status_);
    NPUKIT_RETURN_IF_ERROR(Verify(graph_));
    if (!has_op_set) graph_.op_set = OldestOpSet(graph_);
    return std::move(graph_);
  }

 private:
  void Fail(std::string_view message) {
    if (!status_.ok()) return;
    const auto line = 1 + std::count(text_.begin(), text_.end() - rest_.size(), '\n');
    status_ = InvalidArgument("line ", line, ": ", message);
    rest_.remove_prefix(rest_.size());
  }

  std::string_view Peek() {
    for (rest_ = absl::StripLeadingAsciiWhitespace(rest_); rest_.starts_with('#');) {
      rest_ =
          absl::StripLeadingAsciiWhitespace(rest_.substr(std::min(rest_.find('\n'), rest_.size())));
    }
    return rest_;
  }

  bool Accept(std::string_view token) {
    if (!Peek().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) Fail(absl::StrCat("expected `", token, "`"));
  }

  // A name or a number.
  std::string_view Word() {
    const std::string_view text = Peek();
    const auto* const end = std::ranges::find_if_not(text, [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '+';
    });
    rest_.remove_prefix(end - text.begin());
    if (end == text.begin()) Fail("expected a name or a number");
    return {text.begin(), end};
  }

  int64_t Int() {
    int64_t value = 0;
    if (!absl::SimpleAtoi(Word(), &value)) Fail("expected an integer");
    return value;
  }

  double Float() {
    double value = 0;
    if (!absl::SimpleAtod(Word(), &value)) Fail("expected a number");
    return value;
  }

  std::string String() {
    Expect("\"");
    size_t end = 0;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    std::string value;
    if (end >= rest_.size() || !absl::CUnescape(rest_.substr(0, end), &value)) {
      Fail("malformed string");
      return "";
    }
    rest_.remove_prefix(end + 1);
    return value;
  }

  // Calls `element` for each item of a comma-separated list whose opening bracket has been read.
  template <typename Element>
  void List(std::string_view close, Element element) {
    if (Accept(close)) return;
    element();
    while (Accept(",")) element();
    Expect(close);
  }

  std::vector<int64_t> Ints() {
    std::vector<int64_t> values;
    Expect("[");
    List("]", [&] { values.push_back(Int()); });
    return values;
  }

  ValueId Value() {
    if (Accept("_")) return kNoValue;
    Expect("%");
    const std::string_view name = Word();
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    Fail(absl::StrCat("%", name, " is not defined"));
    return kNoValue;
  }

  void ParseAttribute(Node& node) {
    const std::string key(Word());
    const AttributeDefinition* definition = DefinitionOf(node.op).FindAttribute(key);
    if (definition == nullptr) Fail(absl::StrCat(NameOf(node.op), " has no attribute ", key));
    Expect("=");
    if (!status_.ok()) return;
    const Attribute& kind = definition->default_value;
    Attribute& value = node.attributes[key];
    if (std::holds_alternative<int64_t>(kind)) value = Int();
    if (std::holds_alternative<double>(kind)) value = Float();
    if (std::holds_alternative<std::string>(kind)) value = String();
    if (std::holds_alternative<std::vector<int64_t>>(kind)) value = Ints();
  }

  void ParseNode() {
    const std::string_view name = Word();
    Expect("=");
    const absl::StatusOr<Op> op = OpNamed(Word());
    if (!op.ok()) Fail(op.status().message());
    Node node{.op = op.value_or(Op::kInput)};
    Expect("(");
    List(")", [&] { node.operands.push_back(Value()); });
    if (Accept("{")) List("}", [&] { ParseAttribute(node); });
    if (Peek().starts_with('"')) node.name = String();
    Expect(":");
    const std::optional<DType> dtype = DTypeNamed(Word());
    if (!dtype.has_value()) Fail("expected an element type such as f32");
    node.type = {dtype.value_or(DType::kF32), Ints()};
    node.pinned = Accept("pinned");
    FillDefaults(node);
    if (!values_.emplace(name, graph_.nodes.size()).second) {
      Fail(absl::StrCat("%", name, " is defined twice"));
    }
    if (std::ssize(graph_.nodes) == kMaxNodes)
      Fail(absl::StrCat("more than ", kMaxNodes, " nodes"));
    graph_.nodes.push_back(std::move(node));
  }

  std::string_view text_;
  std::string_view rest_;
  Graph graph_;
  std::map<std::string_view, ValueId> values_;
  absl::Status status_;
};

}  // namespace

std::string AttributesToText(const Node& node) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : node.attributes) {
    if (value == DefinitionOf(node.op).FindAttribute(key)->default_value) continue;
    parts.push_back(absl::StrCat(key, "=", std::visit(AttributePrinter(), value)));
  }
  return parts.empty() ? "" : absl::StrCat("{", absl::StrJoin(parts, ", "), "}");
}

std::string ToText(const Graph& graph) {
  std::string text = absl::StrCat("graph ", Quote(graph.name));
  if (graph.chips != 1) absl::StrAppend(&text, " chips=", graph.chips);
  if (graph.op_set != 1) absl::StrAppend(&text, " op_set=", graph.op_set);
  text += " {\n";
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const ValueId operand : node.operands) {
      operands.push_back(operand == kNoValue ? "_" : absl::StrCat("%", operand));
    }
    while (!operands.empty() && operands.back() == "_") operands.pop_back();
    const std::string attributes = AttributesToText(node);
    absl::StrAppend(&text, "  %", id, " = ", NameOf(node.op), "(", absl::StrJoin(operands, ", "),
                    ")", attributes.empty() ? "" : " ", attributes,
                    node.name.empty() ? "" : " " + Quote(node.name), " : ", ToString(node.type),
                    node.pinned ? " pinned\n" : "\n");
  }
  for (const Output& output : graph.outputs) {
    absl::StrAppend(&text, "  output ", Quote(output.name), " = %", output.value, "\n");
  }
  return text + "}\n";
}

absl::StatusOr<Graph> ParseGraph(std::string_view text) { return Parser(text).Parse(); }

}  // namespace npukit
