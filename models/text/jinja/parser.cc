#include "models/text/jinja/parser.h"

#include <span>
#include <utility>

#include "models/text/jinja/expression_parser.h"
#include "sdk/base/status.h"

namespace npukit::jinja {
namespace {

class StatementParser : public ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  Node Template() {
    Node root = Block();
    if (Accept("{%")) Fail(absl::StrCat("`", Next().text, "` has no block to close"));
    return root;
  }

 private:
  // Stops before a tag that ends or divides a block.
  Node Block() {
    Descend();
    Node block = Make(Kind::kBlock, "");
    while (Peek().kind != Token::Kind::kEnd) {
      if (Peek().kind == Token::Kind::kText) {
        Adopt(block, Make(Kind::kPrint, "", Constant(Next().text)));
      } else if (Accept("{{")) {
        Adopt(block, Make(Kind::kPrint, "", ExpressionOrTuple()));
        Expect("}}");
      } else if (Peek(1).text.starts_with("end") || At("else", 1) || At("elif", 1)) {
        break;
      } else {
        Expect("{%");
        Adopt(block, Statement());
        Expect("%}");
      }
    }
    Ascend();
    return block;
  }

  // The end of the current tag, and the block after it.
  Node Body() {
    Accept(":");
    Expect("%}");
    return Block();
  }

  // A body that `break` and `continue` cannot leave.
  Node ClosedBody(std::string_view end_tag) {
    const int loops = std::exchange(loops_, 0);
    Node body = Body();
    loops_ = loops;
    ExpectTag(end_tag);
    return body;
  }

  bool AcceptTag(std::string_view name) { return At(name, 1) && Accept("{%") && Accept(name); }

  void ExpectTag(std::string_view name) {
    Accept("{%");
    Expect(name);
  }

  Node Statement() {
    const std::string tag = ExpectName();
    if (tag == "if") return If();
    if (tag == "for") return For();
    if (tag == "set") return Set();
    if (tag == "macro") return Macro();
    if (tag == "with") return With();
    if (tag == "filter")
      return Make(Kind::kPrint, "", FilteredBody("endfilter", /*has_filter=*/true));
    if (tag == "generation") {
      return Make(Kind::kPrint, "", Make(Kind::kCapture, "", ClosedBody("endgeneration")));
    }
    if (tag != "break" && tag != "continue") {
      Fail(absl::StrCat("the tag `", tag, "` is not supported; the supported ones are if, for, ",
                        "set, with, filter, raw, macro, break, continue and generation"));
    }
    if (loops_ == 0) Fail(absl::StrCat("`", tag, "` is outside a loop"));
    return Make(tag == "break" ? Kind::kBreak : Kind::kContinue, "");
  }

  Node If() {
    Node node = Make(Kind::kIf, "");
    for (bool more = true; more; more = AcceptTag("elif")) {
      Adopt(node, ExpressionOrTuple());
      Adopt(node, Body());
    }
    if (AcceptTag("else")) {
      Adopt(node, Constant(true));
      Adopt(node, Body());
    }
    ExpectTag("endif");
    return node;
  }

  // A name, an attribute of a namespace, or several names.
  Node Target() {
    const bool bracketed = Accept("(");
    Node target = Make(Kind::kName, ExpectName());
    if (Accept(".")) {
      target = Make(Kind::kAttribute, ExpectName(), std::move(target));
    } else if (At(",")) {
      target = Make(Kind::kTuple, "", std::move(target));
      while (Accept(",")) Adopt(target, Make(Kind::kName, ExpectName()));
    }
    if (bracketed) Expect(")");
    return target;
  }

  Node For() {
    Node node = Make(Kind::kFor, "", Target());
    Expect("in");
    Adopt(node, Disjunction());
    Adopt(node, Accept("if") ? Expression() : Constant(true));
    ++loops_;
    Adopt(node, Body());
    --loops_;
    Adopt(node, AcceptTag("else") ? Body() : Make(Kind::kBlock, ""));
    ExpectTag("endfor");
    return node;
  }

  // The output of a body, through the filters that the tag names first.
  Node FilteredBody(std::string_view end_tag, bool has_filter) {
    std::vector<Node> filters;
    for (; has_filter; has_filter = Accept("|"))
      filters.push_back(WithArguments(Make(Kind::kFilter, ExpectName(), Constant({}))));
    Node value = Make(Kind::kCapture, "", ClosedBody(end_tag));
    for (Node& filter : filters) {
      value = Make(Kind::kFilter, filter.name, std::move(value));
      for (Node& argument : std::span(filter.children).subspan(1))
        Adopt(value, std::move(argument));
      if (!status().ok()) break;
    }
    return value;
  }

  // All the values are computed before any of the names is set.
  Node With() {
    Node names = Make(Kind::kTuple, "");
    Node values = Make(Kind::kTuple, "");
    for (bool more = !At("%}"); more; more = Accept(",")) {
      Adopt(names, Make(Kind::kName, ExpectName()));
      Expect("=");
      Adopt(values, Expression());
    }
    Node set = Make(Kind::kSet, "", std::move(names), std::move(values));
    return Make(
        Kind::kPrint, "",
        Make(Kind::kCapture, "", Make(Kind::kBlock, "", std::move(set), ClosedBody("endwith"))));
  }

  Node Set() {
    Node node = Make(Kind::kSet, "", Target());
    Adopt(node, Accept("=") ? ExpressionOrTuple() : FilteredBody("endset", Accept("|")));
    return node;
  }

  Node Macro() {
    Node node = Make(Kind::kMacro, ExpectName());
    std::vector<Node> parameters;
    Expect("(");
    while (Peek().kind == Token::Kind::kName) {
      const std::string name = ExpectName();
      parameters.push_back(Make(Kind::kKeyword, name,
                                Accept("=") ? Expression() : Constant(Value::Undefined(name))));
      if (!Accept(",")) break;
    }
    Expect(")");
    Adopt(node, ClosedBody("endmacro"));
    for (Node& parameter : parameters) Adopt(node, std::move(parameter));
    return node;
  }

  int loops_ = 0;
};

}  // namespace

absl::StatusOr<Node> Parse(std::string_view source) {
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Token> tokens, Lex(source));
  StatementParser parser(std::move(tokens));
  Node root = parser.Template();
  NPUKIT_RETURN_IF_ERROR(parser.status());
  return root;
}

}  // namespace npukit::jinja
