#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_

#include <string>

#include "conformance/certification/certify.h"
#include "conformance/test_devices/variant.h"

namespace npukit::conformance {

// For a program that has libtest_devices.so among its runfiles.
inline DeviceUnderTest DeviceOf(const Variant& variant) {
  return DeviceUnderTest::FromLibrary("conformance/test_devices/libtest_devices.so",
                                      {.settings = {{"variant", std::string(variant.name)}}});
}

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_
