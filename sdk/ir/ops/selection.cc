// Ops that choose among elements by their values.
#include "sdk/ir/ops/family.h"

namespace npukit {
namespace {

using namespace op_family;  // NOLINT(google-build-using-namespace)

}  // namespace

template <>
OpDefinition Define<Op::kSelect>() {
  return {"select", kConverted, Broadcast, {{"condition"}, {"a"}, {"b"}}, {}, {{"select", 2}}};
}

}  // namespace npukit
