#ifndef NPUKIT_MODELS_TEXT_JINJA_VALUE_H_
#define NPUKIT_MODELS_TEXT_JINJA_VALUE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sdk/base/json.h"

namespace npukit::jinja {

struct Node;

// What an expression gives, with the behaviour of the Python object that it stands for. Immutable
// and cheap to copy. An accessor of another kind gives zero or empty.
class Value {
 public:
  enum class Kind : uint8_t {
    kUndefined,
    kNone,
    kBool,
    kInt,
    kFloat,
    kString,
    kList,
    kTuple,
    kGenerator,  // Already evaluated. Unlike a list, it is true when empty.
    kDict,
    kNamespace,
    kMacro,
    kFunction,
  };

  // NOLINTBEGIN(google-explicit-constructor): results convert so that built-ins stay short.
  Value() = default;
  Value(bool value) : kind_(Kind::kBool), int_(value) {}
  Value(int64_t value) : kind_(Kind::kInt), int_(value) {}
  Value(double value) : kind_(Kind::kFloat), float_(value) {}
  Value(std::string value);
  Value(const char* value) : Value(std::string(value)) {}
  // NOLINTEND(google-explicit-constructor)

  static Value Undefined(std::string name);
  static Value None();
  static Value Markup(std::string text);  // A string that the `safe` filter has marked.
  static Value List(std::vector<Value> items, Kind kind = Kind::kList);
  static Value Dict(std::vector<Value> keys, std::vector<Value> items);
  static Value FromJson(const Json& json);

  // The interpreter owns namespaces and scopes, so values cannot form a cycle.
  static Value Namespace(int64_t index);
  static Value Macro(const Node& definition, int64_t scope);

  // A method of `self`, or a global function if `self` is undefined.
  static Value Function(std::string name, Value self);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_defined() const { return !is(Kind::kUndefined); }
  bool is_string() const { return is(Kind::kString); }
  bool is_markup() const { return is_string() && int_ != 0; }
  bool is_integer() const { return is(Kind::kInt) || is(Kind::kBool); }
  bool is_number() const { return is_integer() || is(Kind::kFloat); }
  bool is_list() const { return kind_ >= Kind::kList && kind_ <= Kind::kGenerator; }
  bool is_absent() const { return kind_ <= Kind::kNone; }

  int64_t integer() const { return int_; }
  double number() const { return is_integer() ? static_cast<double>(int_) : float_; }
  const std::string& text() const;  // Also the name of a function or of what is undefined.
  const std::vector<Value>& items() const;
  const std::vector<Value>& keys() const;
  const Node* definition() const;

  // A dict's item, or null. Takes linear time.
  const Value* Find(const Value& key) const;

  // The bytes and the nesting of the value if written out, with shared parts counted each time.
  int64_t weight() const;
  int depth() const;

  // The most bytes that a comparison of it can read. It is quadratic for a dict, whose keys may
  // each be compared with all of the other's.
  int64_t effort() const;

  const char* type_name() const;
  bool truthy() const;
  bool operator==(const Value& other) const;

 private:
  struct Payload;

  Value(Kind kind, Payload payload);
  const Payload& payload() const;

  Kind kind_ = Kind::kUndefined;
  int64_t int_ = 0;
  double float_ = 0;
  std::shared_ptr<const Payload> payload_;
};

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_VALUE_H_
