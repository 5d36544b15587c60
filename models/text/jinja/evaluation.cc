#include "models/text/jinja/evaluation.h"

#include "sdk/base/status.h"

namespace npukit::jinja {

Value Evaluation::Record(std::string_view message) {
  if (ok()) status_ = InvalidArgument("line ", line_, ": ", message);
  return {};
}

Value Evaluation::Refuse(std::string_view action, const Value& value) {
  if (!value.is_defined() && !value.text().empty()) {
    return Fail("cannot ", action, " `", value.text(), "`, which is undefined");
  }
  return Fail("cannot ", action, " ", value.type_name());
}

bool Evaluation::Spend(int64_t steps) {
  steps_ += steps;
  if (steps_ > kMaxSteps) Fail("the template takes more than ", kMaxSteps, " steps");
  return ok();
}

bool Evaluation::Fits(double bytes) {
  if (bytes > kMaxValueBytes) Fail("the template makes more than ", kMaxValueBytes, " bytes");
  return ok();
}

Value Evaluation::Admit(Value value) {
  if (value.depth() > kMaxValueDepth) Fail("a value nests deeper than ", kMaxValueDepth);
  Fits(static_cast<double>(value.weight()));
  SpendBytes(std::ssize(value.text()));
  return Spend(std::ssize(value.items())) ? std::move(value) : Value();
}

}  // namespace npukit::jinja
