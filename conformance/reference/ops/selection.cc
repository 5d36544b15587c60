// Ops that choose among elements by their values.
#include "conformance/reference/ops/family.h"

namespace npukit::reference {

template <>
absl::StatusOr<Results> Evaluate<Op::kSelect>(const Node& node, Operands in) {
  return Wide(in[1]).where(Wide(in[0]).gt(0), Wide(in[2]));
}

}  // namespace npukit::reference
