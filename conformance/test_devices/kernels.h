#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_KERNELS_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_KERNELS_H_

#include "absl/status/status.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

// Sets `step.out`, in fp32. Products and attention follow `step.arithmetic`; most other ops are
// those of the example device.
absl::Status RunKernel(Step& step);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_KERNELS_H_
