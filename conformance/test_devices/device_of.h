#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "conformance/certification/certify.h"
#include "conformance/test_devices/variant.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

// For a program that has libtest_devices.so among its runfiles. With `numerics`, the variant
// declares those in place of its own.
inline DeviceUnderTest DeviceOf(const Variant& variant, const std::string& numerics = "") {
  DeviceOptions options{.settings = {{"variant", std::string(variant.name)}}};
  if (!numerics.empty()) options.settings["numerics"] = numerics;
  return DeviceUnderTest::FromLibrary("conformance/test_devices/libtest_devices.so", options);
}

// A filter of the cases that are likeliest to show the fault.
inline std::string LikeliestCases(const Variant& variant) {
  if (variant.needs == Needs::kTime) return "soak";
  if (!variant.op)
    return "abi,op/softmax,op/all_reduce,op/conv,state,drawn/graph,pairs/sub,size/graph,size/"
           "attention/"
           "depth,*/buffer";
  const std::string_view suffix = variant.op == Op::kQuantizedLinear ? "*" : "";
  return absl::StrCat("*/", NameOf(*variant.op), suffix, ",drawn/graph");
}

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_DEVICE_OF_H_
