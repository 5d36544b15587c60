#ifndef NPUKIT_CONFORMANCE_REFERENCE_TESTING_H_
#define NPUKIT_CONFORMANCE_REFERENCE_TESTING_H_

#include "sdk/device/device.h"

namespace npukit::conformance {

// The reference plug-in, from a test's runfiles.
inline Plugin Reference() {
  return Plugin::Load("conformance/reference/libnpukit_reference.so").value();
}

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_REFERENCE_TESTING_H_
