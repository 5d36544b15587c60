#ifndef NPUKIT_MODELS_TEXT_JINJA_PARSER_H_
#define NPUKIT_MODELS_TEXT_JINJA_PARSER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/jinja/value.h"

namespace npukit::jinja {

// Arguments are limited because a filter such as `select` copies them for each item, and that is
// counted as only one step.
inline constexpr size_t kMaxArguments = 64;

// The syntax tree. Each kind's comment lists its children.
struct Node {
  enum class Kind : uint8_t {
    kConstant,     // None; it has `value`.
    kName,         // None.
    kList,         // The items.
    kTuple,        // The items.
    kDict,         // Keys and values in turn.
    kAttribute,    // The object.
    kIndex,        // The object and the key.
    kSlice,        // The object, start, stop and step.
    kUnary,        // The operand; `name` is the operator.
    kBinary,       // Two operands.
    kComparison,   // An operand, then a kKeyword for each operator and its right operand.
    kConditional,  // The condition and two results.
    kKeyword,      // The value of an argument or parameter called `name`.
    kUnpack,       // Arguments in a list, if `name` is "*", or in a dict, if it is "**".
    kCall,         // The function and its arguments.
    kFilter,       // The input and the arguments.
    kTest,         // The input and the arguments.
    kCapture,      // A kBlock, whose output is the value.

    kBlock,  // Statements.
    kPrint,  // An expression.
    kIf,     // Conditions and blocks in turn.
    kFor,    // The target, the items, a condition, the body and the else block.
    kSet,    // The target and the value.
    kMacro,  // The body, then a kKeyword for each parameter.
    kBreak,
    kContinue,
  };

  Kind kind = Kind::kConstant;
  int line = 0;
  int depth = 0;  // Of the tree below.
  std::string name;
  Value value;
  std::vector<Node> children;
};

// Returns a kBlock. An error starts with the line.
absl::StatusOr<Node> Parse(std::string_view source);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_PARSER_H_
