#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

std::span<const Variant> BlindFaults() { return {}; }

}  // namespace npukit::conformance
