load("//third_party:rules.bzl", "npukit_library")

# What npukit_conformance_test needs in a vendor's workspace.

npukit_library(
    name = "test_main",
    visibility = ["//visibility:public"],
    deps = [
        "//conformance/certification:certify",
        "//conformance/certification:reports",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

alias(
    name = "reference_plugin",
    actual = "//conformance/reference:libnpukit_reference.so",
    visibility = ["//visibility:public"],
)
