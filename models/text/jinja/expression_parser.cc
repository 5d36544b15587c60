#include "models/text/jinja/expression_parser.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "sdk/base/status.h"

namespace npukit::jinja {
namespace {

constexpr int kMaxNesting = 100;

// A chain such as a + b + c deepens the tree without nesting in the source.
constexpr int kMaxTreeDepth = 400;

// In order of precedence, from the lowest to the highest.
constexpr std::array<std::array<std::string_view, 4>, 4> kArithmetic = {
    {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}};
constexpr std::array<std::string_view, 7> kComparisons = {"==", "!=", "<", "<=", ">", ">=", "in"};

}  // namespace

const Token& ExpressionParser::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::Next() {
  const Token& token = Peek();
  ++position_;
  last_line_ = token.line;
  return token;
}

bool ExpressionParser::At(std::string_view word, size_t ahead) const {
  const Token& token = Peek(ahead);
  return (token.kind == Token::Kind::kName || token.kind == Token::Kind::kSymbol) &&
         token.text == word;
}

bool ExpressionParser::Accept(std::string_view word) {
  if (!At(word)) return false;
  Next();
  return true;
}

void ExpressionParser::Expect(std::string_view word) {
  if (!Accept(word)) FailExpecting(absl::StrCat("`", word, "`"));
}

std::string ExpressionParser::ExpectName() {
  if (Peek().kind != Token::Kind::kName) FailExpecting("a name");
  return Next().text;
}

void ExpressionParser::Fail(std::string_view message) {
  if (status_.ok()) status_ = InvalidArgument("line ", last_line_, ": ", message);
  position_ = tokens_.size();
}

void ExpressionParser::FailExpecting(std::string_view expected) {
  const Token& found = Next();
  Fail(absl::StrCat("expected ", expected, ", found ",
                    found.kind == Token::Kind::kEnd ? "the end of the template"
                                                    : "`" + found.text.substr(0, 40) + "`"));
}

void ExpressionParser::Descend() {
  if (++nesting_ > kMaxNesting) Fail(absl::StrCat("nested deeper than ", kMaxNesting));
}

Node ExpressionParser::Constant(Value value) const {
  return {.line = last_line_, .value = std::move(value)};
}

void ExpressionParser::Adopt(Node& parent, Node child) {
  parent.depth = std::max(parent.depth, child.depth + 1);
  if (parent.depth > kMaxTreeDepth) Fail(absl::StrCat("chained deeper than ", kMaxTreeDepth));
  parent.children.push_back(std::move(child));
}

bool ExpressionParser::MoreItems(std::string_view closer, size_t count) {
  if (count > 0 && !Accept(",")) {
    Expect(closer);
    return false;
  }
  return status_.ok() && !Accept(closer);
}

Node ExpressionParser::ExpressionOrTuple() {
  Node first = Expression();
  if (!At(",")) return first;
  Node tuple = Make(Kind::kTuple, "", std::move(first));
  while (Accept(",") && !At(")") && !At("%}") && !At("}}")) Adopt(tuple, Expression());
  return tuple;
}

Node ExpressionParser::Expression() {
  Descend();
  Node node = Disjunction();
  while (Accept("if")) {
    Node condition = Disjunction();
    Node otherwise = Accept("else") ? Expression() : Constant({});
    node =
        Make(Kind::kConditional, "", std::move(condition), std::move(node), std::move(otherwise));
  }
  Ascend();
  return node;
}

Node ExpressionParser::Disjunction() {
  Node node = Conjunction();
  while (Accept("or")) node = Make(Kind::kBinary, "or", std::move(node), Conjunction());
  return node;
}

Node ExpressionParser::Conjunction() {
  Node node = Negation();
  while (Accept("and")) node = Make(Kind::kBinary, "and", std::move(node), Negation());
  return node;
}

Node ExpressionParser::Negation() {
  if (!Accept("not")) return Comparison();
  Descend();
  Node node = Make(Kind::kUnary, "not", Negation());
  Ascend();
  return node;
}

Node ExpressionParser::Comparison() {
  Node first = Arithmetic(0);
  const auto at_operator = [&] {
    return std::ranges::any_of(kComparisons, [&](auto word) { return At(word); }) ||
           (At("not") && At("in", 1));
  };
  if (!at_operator()) return first;
  Node chain = Make(Kind::kComparison, "", std::move(first));
  while (at_operator()) {
    std::string name = Accept("not") ? "not " : "";
    name += Next().text;
    Adopt(chain, Make(Kind::kKeyword, name, Arithmetic(0)));
  }
  return chain;
}

Node ExpressionParser::Arithmetic(size_t level) {
  if (level == kArithmetic.size()) {
    Node node = Signed();
    while (true) {
      if (Accept("|")) {
        node = WithArguments(Make(Kind::kFilter, ExpectName(), std::move(node)));
      } else if (Accept("is")) {
        node = Test(std::move(node));
      } else {
        return node;
      }
    }
  }
  Node node = Arithmetic(level + 1);
  while (std::ranges::any_of(kArithmetic[level], [&](auto word) { return At(word); })) {
    const std::string name = Next().text;
    node = Make(Kind::kBinary, name, std::move(node), Arithmetic(level + 1));
  }
  return node;
}

Node ExpressionParser::Signed() {
  if (!At("-") && !At("+")) return Postfix(Primary());
  const std::string sign = Next().text;
  Descend();
  Node node = Make(Kind::kUnary, sign, Signed());
  Ascend();
  return node;
}

Node ExpressionParser::Primary() {
  if (Peek().kind == Token::Kind::kNumber) return Number();
  if (Peek().kind == Token::Kind::kString) {
    std::string text;
    while (Peek().kind == Token::Kind::kString) text += Next().text;
    return Constant(std::move(text));
  }
  if (Peek().kind != Token::Kind::kName) return Bracketed();
  if (Accept("true") || Accept("True")) return Constant(true);
  if (Accept("false") || Accept("False")) return Constant(false);
  if (Accept("none") || Accept("None")) return Constant(Value::None());
  return Make(Kind::kName, Next().text);
}

Node ExpressionParser::Number() {
  const std::string& text = Next().text;
  int64_t integer = 0;
  double number = 0;
  if (absl::SimpleAtoi(text, &integer)) return Constant(integer);
  if (text.find_first_of(".eE") == std::string::npos || !absl::SimpleAtod(text, &number)) {
    Fail("a number does not fit in 64 bits");
  }
  return Constant(number);
}

Node ExpressionParser::Bracketed() {
  Node node = Make(Kind::kTuple, "");
  if (Accept("(")) {
    if (!At(")")) node = ExpressionOrTuple();
    Expect(")");
  } else if (Accept("[")) {
    node.kind = Kind::kList;
    while (MoreItems("]", node.children.size())) Adopt(node, Expression());
  } else if (Accept("{")) {
    node.kind = Kind::kDict;
    while (MoreItems("}", node.children.size())) {
      Adopt(node, Expression());
      Expect(":");
      Adopt(node, Expression());
    }
  } else {
    FailExpecting("an expression");
  }
  return node;
}

Node ExpressionParser::Postfix(Node node) {
  while (true) {
    if (Accept(".")) {
      node = Peek().kind == Token::Kind::kNumber
                 ? Make(Kind::kIndex, "", std::move(node), Number())
                 : Make(Kind::kAttribute, ExpectName(), std::move(node));
    } else if (Accept("[")) {
      node = Subscript(std::move(node));
      Expect("]");
    } else if (At("(")) {
      node = WithArguments(Make(Kind::kCall, "", std::move(node)));
    } else {
      return node;
    }
  }
}

Node ExpressionParser::Subscript(Node object) {
  const auto bound = [&] { return At(":") || At("]") ? Constant(Value::None()) : Expression(); };
  if (At("]")) FailExpecting("an index");
  Node node = Make(Kind::kIndex, "", std::move(object), bound());
  if (!Accept(":")) return node;
  node.kind = Kind::kSlice;
  Adopt(node, bound());
  Accept(":");
  Adopt(node, bound());
  return node;
}

Node ExpressionParser::Test(Node input) {
  const bool negated = Accept("not");
  Node test = Make(Kind::kTest, ExpectName(), std::move(input));
  // One argument may follow without brackets, as in `x is divisibleby 3`.
  const bool starts_value = Peek().kind != Token::Kind::kSymbol || At("[") || At("{");
  if (starts_value && !At("else") && !At("or") && !At("and") && !At("if")) {
    Adopt(test, Postfix(Primary()));
  } else {
    test = WithArguments(std::move(test));
  }
  if (negated) return Make(Kind::kUnary, "not", std::move(test));
  return test;
}

Node ExpressionParser::WithArguments(Node call) {
  if (!Accept("(")) return call;
  while (MoreItems(")", call.children.size() - 1)) {
    if (call.children.size() > kMaxArguments) {
      Fail(absl::StrCat("a call has more than ", kMaxArguments, " arguments"));
    }
    if (At("*") || At("**")) {
      const std::string stars = Next().text;
      Adopt(call, Make(Kind::kUnpack, stars, Expression()));
      continue;
    }
    if (!At("=", 1)) {
      Adopt(call, Expression());
      continue;
    }
    const std::string name = ExpectName();
    Expect("=");
    Adopt(call, Make(Kind::kKeyword, name, Expression()));
  }
  return call;
}

}  // namespace npukit::jinja
