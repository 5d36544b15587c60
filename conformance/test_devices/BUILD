load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//conformance:plugin.bzl", "npukit_plugin")
load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

npukit_library(
    name = "variant",
    srcs = [
        "deferred.cc",
        "deferred.h",
        "deployment_faults.cc",
        "first_blind_faults.cc",
        "legal_variants.cc",
        "second_blind_faults.cc",
        "small_faults.cc",
        "third_blind_faults.cc",
        "variant.cc",
    ],
    hdrs = [
        "edits.h",
        "variant.h",
    ],
    deps = [
        "//sdk/device:abi",
        "//sdk/ir:graph",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "dot",
    copts = HOT_COPTS,
    deps = [":variant"],
)

npukit_library(
    name = "image_kernels",
    deps = [
        ":dot",
        ":variant",
        "//sdk/ir:window",
    ],
)

npukit_library(
    name = "kernels",
    copts = HOT_COPTS,
    deps = [
        ":dot",
        ":image_kernels",
        ":variant",
        "//conformance/example:embedded",
        "//conformance/judge:op_problem",
        "//sdk/base:status",
    ],
)

npukit_plugin(
    name = "libtest_devices.so",
    srcs = ["plugin.cc"],
    visibility = ["//:conformance_users"],
    deps = [
        ":test_device",
        ":variant",
    ],
)

npukit_library(
    name = "device_of",
    data = [
        ":libtest_devices.so",
        "//conformance/reference:libnpukit_reference.so",
    ],
    deps = [
        ":test_device",
        ":variant",
        "//conformance/certification:certify",
        "//sdk/ir:ops",
    ],
)

cc_binary(
    name = "measure_rates",
    srcs = ["measure_rates.cc"],
    deps = [
        ":device_of",
        ":variant",
        "//conformance/certification:certify",
        "//sdk/base:status",
        "//sdk/device:numerics",
        "//sdk/ir:ops",
        "@conda//:abseil",
    ],
)

npukit_test(
    name = "test_devices_test",
    size = "large",
    deps = [
        ":device_of",
        ":variant",
        "//conformance/certification:certify",
        "//conformance/certification:diagnosis",
        "//conformance/judge:departure",
        "//conformance/reference:testing",
        "//sdk/base:testing",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "test_device",
    deps = [
        ":kernels",
        ":variant",
        "//conformance/judge:op_problem",
        "//conformance/reference:host_buffer",
        "//sdk/base:status",
        "//sdk/device:backend",
        "//sdk/device:optional_features",
        "//sdk/ir:liveness",
        "//sdk/ir:op_set",
    ],
    alwayslink = True,
)
