#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

std::span<const Variant> DeploymentFaults() { return {}; }

}  // namespace npukit::conformance
