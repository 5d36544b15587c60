#include "models/text/jinja/interpreter.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "models/text/jinja/builtins.h"
#include "models/text/jinja/operators.h"
#include "models/text/jinja/printing.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::jinja {
namespace {

using Kind = Node::Kind;
using Variables = absl::flat_hash_map<std::string, Value>;

// How deeply expressions and statements may nest while they run, across macro calls too. It bounds
// the use of the stack.
constexpr int kMaxDepth = 500;

// A namespace is not freed before the rendering ends. Each member is charged this many steps, so
// that the budget of steps also bounds the memory that namespaces take.
constexpr int64_t kStepsPerMember = 8;

Variables ToVariables(const Value& dict) {
  Variables variables;
  for (size_t i = 0; i < dict.keys().size(); ++i) {
    variables[dict.keys()[i].text()] = dict.items()[i];
  }
  return variables;
}

Value LoopVariable(const std::vector<Value>& items, int64_t index) {
  static const auto* const keys =
      new std::vector<Value>{"length", "index0", "index",    "revindex0", "revindex",
                             "first",  "last",   "previtem", "nextitem"};
  const int64_t size = std::ssize(items);
  return Value::Dict(*keys, {size, index, index + 1, size - index - 1, size - index, index == 0,
                             index + 1 == size, index > 0 ? items[index - 1] : Value(),
                             index + 1 < size ? items[index + 1] : Value()});
}

class Interpreter {
 public:
  absl::StatusOr<std::string> Run(const Node& root, const Json& variables) {
    scopes_.push_back({.variables = ToVariables(Value::FromJson(variables))});
    Execute(root);
    NPUKIT_RETURN_IF_ERROR(run_.status());
    return std::move(output_);
  }

 private:
  enum class Flow : uint8_t { kNext, kBreak, kContinue };

  struct Scope {
    Variables variables;
    int64_t parent = -1;
  };

  int64_t InnermostScope() const { return std::ssize(scopes_) - 1; }

  // The scope lasts as long as the result.
  auto OpenScope(int64_t parent) {
    scopes_.push_back({.parent = parent});
    return absl::Cleanup([this] { scopes_.pop_back(); });
  }

  auto Enter(const Node& node) {
    run_.set_line(node.line);
    run_.Spend(1);
    if (++depth_ > kMaxDepth) run_.Fail("the template recurses deeper than ", kMaxDepth);
    return absl::Cleanup([this] { --depth_; });
  }

  Flow Execute(const Node& node) {
    const auto leave = Enter(node);
    if (!run_.ok()) return Flow::kBreak;
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::kBlock:
        for (const Node& statement : parts) {
          if (const Flow flow = Execute(statement); flow != Flow::kNext) return flow;
        }
        break;
      case Kind::kPrint: {
        const std::string text = ToText(Evaluate(parts[0]), run_);
        if (run_.Fits(static_cast<double>(output_.size() + text.size()))) output_ += text;
        break;
      }
      case Kind::kIf:
        for (size_t i = 0; i < parts.size(); i += 2) {
          if (Evaluate(parts[i]).truthy()) return Execute(parts[i + 1]);
        }
        break;
      case Kind::kFor:
        return Loop(parts);
      case Kind::kSet:
        Assign(parts[0], Evaluate(parts[1]));
        break;
      case Kind::kMacro:
        scopes_.back().variables[node.name] = Value::Macro(node, InnermostScope());
        break;
      default:
        return node.kind == Kind::kBreak ? Flow::kBreak : Flow::kContinue;
    }
    return Flow::kNext;
  }

  // Each iteration has a scope of its own, so only a namespace carries a value to the next.
  Flow Loop(const std::vector<Node>& parts) {
    std::vector<Value> items;
    for (Value& item : Iterate(Evaluate(parts[1]), run_)) {
      if (!run_.ok()) break;
      const auto close = OpenScope(InnermostScope());
      Assign(parts[0], item);
      if (Evaluate(parts[2]).truthy()) items.push_back(std::move(item));
    }
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      const auto close = OpenScope(InnermostScope());
      scopes_.back().variables["loop"] = LoopVariable(items, i);
      Assign(parts[0], items[i]);
      if (Execute(parts[3]) == Flow::kBreak) break;
    }
    if (!items.empty()) return Flow::kNext;
    const auto close = OpenScope(InnermostScope());
    return Execute(parts[4]);
  }

  void Assign(const Node& target, const Value& value) {
    if (target.kind == Kind::kName) {
      scopes_.back().variables[target.name] = value;
    } else if (target.kind == Kind::kAttribute) {
      const Value object = Evaluate(target.children[0]);
      if (object.is(Value::Kind::kNamespace)) {
        namespaces_[object.integer()][target.name] = value;
      } else {
        run_.Refuse("set an attribute of", object);
      }
    } else if (const auto items = Iterate(value, run_); items.size() == target.children.size()) {
      for (size_t i = 0; i < items.size(); ++i) Assign(target.children[i], items[i]);
    } else {
      run_.Fail("cannot unpack ", items.size(), " values into ", target.children.size(), " names");
    }
  }

  Value Lookup(const std::string& name) const {
    for (int64_t i = InnermostScope(); i >= 0; i = scopes_[i].parent) {
      const auto found = scopes_[i].variables.find(name);
      if (found != scopes_[i].variables.end()) return found->second;
    }
    return FindBuiltin(Functions(), name) != nullptr ? Value::Function(name, {})
                                                     : Value::Undefined(name);
  }

  Value Evaluate(const Node& node) {
    const auto leave = Enter(node);
    if (!run_.ok()) return {};
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::kConstant:
        return node.value;
      case Kind::kName:
        return Lookup(node.name);
      case Kind::kConditional:
        return Evaluate(parts[Evaluate(parts[0]).truthy() ? 1 : 2]);
      case Kind::kComparison:
        return CompareChain(parts);
      case Kind::kCapture: {
        const auto close = OpenScope(InnermostScope());
        return Capture(parts[0]);
      }
      case Kind::kCall:
      case Kind::kFilter:
      case Kind::kTest:
        return EvaluateCall(node);
      default:
        break;
    }
    if (node.kind == Kind::kBinary && (node.name == "and" || node.name == "or")) {
      Value left = Evaluate(parts[0]);
      return left.truthy() == (node.name == "or") ? left : Evaluate(parts[1]);
    }
    std::vector<Value> operands;
    operands.reserve(parts.size());
    for (const Node& part : parts) operands.push_back(Evaluate(part));
    run_.set_line(node.line);
    return run_.ok() ? Combine(node, std::move(operands)) : Value();
  }

  // For the kinds that need the values of all their children.
  Value Combine(const Node& node, std::vector<Value> operands) {
    switch (node.kind) {
      case Kind::kList:
        return run_.Admit(Value::List(std::move(operands)));
      case Kind::kTuple:
        return run_.Admit(Value::List(std::move(operands), Value::Kind::kTuple));
      case Kind::kDict: {
        std::vector<Value> keys;
        std::vector<Value> items;
        for (size_t i = 0; i < operands.size(); ++i) {
          (i % 2 == 0 ? keys : items).push_back(operands[i]);
        }
        return run_.Admit(MakeDict(keys, items, run_));
      }
      case Kind::kAttribute:
      case Kind::kIndex:
        return Member(node, operands[0], operands.size() > 1 ? operands[1] : node.name);
      case Kind::kSlice:
        return run_.Admit(Slice(operands[0], {operands[1], operands[2], operands[3]}, run_));
      case Kind::kUnary:
        if (node.name == "not") return !operands[0].truthy();
        return Calculate(node.name, int64_t{0}, operands[0], run_);
      default:
        return run_.Admit(Calculate(node.name, operands[0], operands[1], run_));
    }
  }

  // Where a dict has an item with a method's name, a dot finds the method and brackets the item.
  Value Member(const Node& node, const Value& object, const Value& key) {
    if (!run_.SpendBytes(key.weight())) return {};
    if (object.is(Value::Kind::kNamespace)) {
      const Variables& members = namespaces_[object.integer()];
      const auto found = members.find(key.text());
      return found == members.end() ? Value::Undefined(key.text()) : found->second;
    }
    Value item = Index(object, key, run_);
    if ((node.kind == Kind::kAttribute || !item.is_defined()) && key.is_string() &&
        FindBuiltin(MethodsOf(object), key.text()) != nullptr) {
      return run_.Admit(Value::Function(key.text(), object));
    }
    return item;
  }

  bool CompareChain(std::span<const Node> parts) {
    Value left = Evaluate(parts[0]);
    for (const Node& link : parts.subspan(1)) {
      Value right = Evaluate(link.children[0]);
      if (!Compare(link.name, left, right, run_)) return false;
      left = std::move(right);
    }
    return true;
  }

  Value Capture(const Node& block) {
    std::string outer = std::exchange(output_, {});
    Execute(block);
    return std::exchange(output_, std::move(outer));
  }

  Value EvaluateCall(const Node& node) {
    Call call = {.run = run_, .self = Evaluate(node.children[0])};
    std::vector<Value> names;
    std::vector<Value> values;
    for (const Node& argument : std::span(node.children).subspan(1)) {
      if (argument.kind == Kind::kKeyword) {
        names.emplace_back(argument.name);
        values.push_back(Evaluate(argument.children[0]));
      } else if (argument.kind != Kind::kUnpack) {
        call.args.push_back(Evaluate(argument));
      } else if (const Value all = Evaluate(argument.children[0]); argument.name == "*") {
        std::ranges::move(Iterate(all, run_), std::back_inserter(call.args));
      } else if (all.is(Value::Kind::kDict)) {
        std::ranges::move(Iterate(all, run_), std::back_inserter(names));
        values.insert(values.end(), all.items().begin(), all.items().end());
      } else {
        run_.Refuse("apply `**` to", all);
      }
      if (call.args.size() + names.size() > kMaxArguments)
        run_.Fail("a call has more than ", kMaxArguments, " arguments");
      if (!run_.ok()) return {};
    }
    call.keywords = Value::Dict(std::move(names), std::move(values));
    run_.set_line(node.line);
    if (node.kind == Kind::kFilter) return Invoke(Filters(), "filter", node.name, std::move(call));
    if (node.kind == Kind::kTest) return Passes(node.name, std::move(call));
    return call.self.is(Value::Kind::kMacro) ? CallMacro(call) : CallFunction(std::move(call));
  }

  Value CallFunction(Call call) {
    const Value function = call.self;
    if (!function.is_defined()) {
      return run_.Fail("the function or method `", function.text(),
                       "` is not supported, or not on a value of that type");
    }
    if (!function.is(Value::Kind::kFunction)) return run_.Refuse("call", function);
    call.self = function.items().front();
    const Builtins table = call.self.is_defined() ? MethodsOf(call.self) : Functions();
    Value result = Invoke(table, "function", function.text(), std::move(call));
    if (function.text() != "namespace") return result;
    run_.Spend(kStepsPerMember * (std::ssize(result.keys()) + 1));
    namespaces_.push_back(ToVariables(result));
    return Value::Namespace(std::ssize(namespaces_) - 1);
  }

  Value CallMacro(const Call& call) {
    const Node& macro = *call.self.definition();
    const auto parameters = std::span(macro.children).subspan(1);
    // A namespace can carry a macro out of the scope that defined it.
    const auto close = OpenScope(std::min(call.self.integer(), InnermostScope()));
    run_.Spend(std::ssize(parameters) * (1 + std::ssize(call.keywords.keys())));
    if (!run_.ok()) return {};
    size_t used = 0;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const bool by_place = i < call.args.size();
      const Value* const given = by_place ? &call.args[i] : call.keywords.Find(parameters[i].name);
      if (given != nullptr) ++used;
      Value value = given != nullptr ? *given : Evaluate(parameters[i].children[0]);
      scopes_.back().variables[parameters[i].name] = std::move(value);
    }
    if (used != call.args.size() + call.keywords.keys().size()) {
      return run_.Fail("the macro `", macro.name, "` does not take these arguments");
    }
    return Capture(macro.children[0]);
  }

  Evaluation run_;
  std::vector<Scope> scopes_;
  std::vector<Variables> namespaces_;
  std::string output_;
  int depth_ = 0;
};

absl::Status CheckStrings(const Json& json) {
  NPUKIT_RETURN_IF_ERROR(text::CheckUtf8(json.as_string()));
  for (const std::string& key : json.keys()) NPUKIT_RETURN_IF_ERROR(text::CheckUtf8(key));
  for (const Json& item : json.items()) NPUKIT_RETURN_IF_ERROR(CheckStrings(item));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Render(const Node& root, const Json& variables) {
  NPUKIT_RETURN_IF_ERROR(CheckStrings(variables));
  return Interpreter().Run(root, variables);
}

}  // namespace npukit::jinja
