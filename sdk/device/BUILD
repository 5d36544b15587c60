load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")

exports_files(
    [
        "npukit_device.h",
        "plugin.lds",
    ],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "abi",
    hdrs = ["npukit_device.h"],
    visibility = ["//visibility:public"],
)

npukit_test(
    name = "abi_layout_test",
    deps = [":abi"],
)

npukit_library(
    name = "description",
    visibility = ["//visibility:public"],
)

npukit_library(
    name = "optional_features",
    visibility = ["//:sdk_users"],
    deps = [
        ":description",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/ir:op_set",
    ],
)

npukit_library(
    name = "abi_graph",
    visibility = ["//:sdk_users"],
    deps = [
        ":abi",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/ir:op_set",
        "//sdk/ir:ops",
        "//sdk/ir:verifier",
    ],
)

npukit_library(
    name = "device",
    linkopts = ["-ldl"],
    visibility = ["//visibility:public"],
    deps = [
        ":abi",
        ":abi_graph",
        ":description",
        ":optional_features",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "backend",
    visibility = ["//:sdk_users"],
    deps = [
        ":abi",
        ":abi_graph",
        ":description",
        ":size_limits",
        "//sdk/base:checksum",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/ir:text",
    ],
)

npukit_test(
    name = "abi_graph_test",
    deps = [
        ":abi_graph",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)

npukit_test(
    name = "optional_features_test",
    deps = [
        ":optional_features",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)

npukit_library(
    name = "numerics",
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "size_limits",
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/ir:graph",
    ],
)

npukit_test(
    name = "numerics_test",
    deps = [
        ":numerics",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "size_limits_test",
    deps = [
        ":size_limits",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)
