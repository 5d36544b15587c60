load("@rules_cc//cc:defs.bzl", "cc_library")
load("//conformance:defs.bzl", "npukit_conformance_test")
load("//conformance:plugin.bzl", "npukit_plugin")
load("//third_party:rules.bzl", "npukit_test")

npukit_plugin(
    name = "libexample.so",
    srcs = ["example_device.c"],
    linkopts = ["-lm"],
    visibility = ["//:conformance_users"],
)

npukit_conformance_test(
    name = "example_test",
    filter = "abi,op,values,state,model",
    plugin = ":libexample.so",
    precisions = ["fp32"],
    shard_count = 2,
)

npukit_conformance_test(
    name = "example_suite_1_test",
    filter = "abi,state",
    plugin = ":libexample.so",
    precisions = ["fp32"],
    shard_count = 1,
    suite = 1,
)

# The same kernels under another entry point, for the test devices to build on.
cc_library(
    name = "embedded",
    srcs = ["example_device.c"],
    local_defines = ["npukit_get_device_api=ExampleDeviceApi"],
    visibility = ["//conformance/test_devices:__pkg__"],
    deps = ["//sdk/device:abi"],
)

npukit_test(
    name = "example_device_test",
    deps = [
        ":embedded",
        "//sdk/base:testing",
        "//sdk/device",
        "//sdk/ir:text",
    ],
)

exports_files(
    ["example_device.c"],
    visibility = ["//tools/install:__pkg__"],
)
