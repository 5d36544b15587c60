#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

std::span<const Variant> SecondBlindFaults() { return {}; }

}  // namespace npukit::conformance
