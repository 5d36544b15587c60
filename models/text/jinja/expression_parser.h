#ifndef NPUKIT_MODELS_TEXT_JINJA_EXPRESSION_PARSER_H_
#define NPUKIT_MODELS_TEXT_JINJA_EXPRESSION_PARSER_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "models/text/jinja/lexer.h"
#include "models/text/jinja/parser.h"

namespace npukit::jinja {

// A cursor over tokens, and the grammar of expressions. The first error is kept and moves the
// cursor to the end, which stops every loop.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  const absl::Status& status() const { return status_; }

 protected:
  using Kind = Node::Kind;

  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  bool At(std::string_view word, size_t ahead = 0) const;  // A name or a symbol.
  bool Accept(std::string_view word);
  void Expect(std::string_view word);
  std::string ExpectName();
  void Fail(std::string_view message);
  void FailExpecting(std::string_view expected);

  // The parser recurses only between these two.
  void Descend();
  void Ascend() { --nesting_; }

  Node Constant(Value value) const;
  void Adopt(Node& parent, Node child);

  template <typename... Children>
  Node Make(Kind kind, std::string_view name, Children... children) {
    Node node = {.kind = kind, .line = last_line_, .name = std::string(name)};
    (Adopt(node, std::move(children)), ...);
    return node;
  }

  Node WithArguments(Node call);
  Node Expression();
  Node ExpressionOrTuple();
  Node Disjunction();  // An expression without `if`.

 private:
  Node Conjunction();
  Node Negation();
  Node Comparison();
  Node Arithmetic(size_t level);
  Node Signed();
  Node Primary();
  Node Number();
  Node Bracketed();
  Node Postfix(Node node);
  Node Subscript(Node object);
  Node Test(Node input);

  // For a list that ends with `closer`, after `count` items: whether another follows.
  bool MoreItems(std::string_view closer, size_t count);

  std::vector<Token> tokens_;
  size_t position_ = 0;
  int last_line_ = 1;
  int nesting_ = 0;
  absl::Status status_;
};

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_EXPRESSION_PARSER_H_
