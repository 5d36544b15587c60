load("//third_party:rules.bzl", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "child_process",
    deps = ["//sdk/base:status"],
)

npukit_library(
    name = "signing",
    visibility = ["//:conformance_users"],
    deps = [
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:sodium",
    ],
)

npukit_library(
    name = "waivers",
    visibility = ["//:conformance_users"],
    deps = [
        "//conformance/suites:suite",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "results",
    visibility = ["//:conformance_users"],
    deps = [
        ":signing",
        ":waivers",
        "//conformance/judge:judgement",
        "//conformance/suites:suite",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "result_folder",
    implementation_deps = ["//sdk/base:directory"],
    visibility = ["//:conformance_users"],
    deps = [
        ":results",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "reports",
    srcs = [
        "html_report.cc",
        "reports.cc",
    ],
    implementation_deps = ["//sdk/base:markup"],
    visibility = ["//:conformance_users"],
    deps = [
        ":results",
    ],
)

npukit_library(
    name = "certificate",
    visibility = ["//:conformance_users"],
    deps = [
        ":reports",
        ":result_folder",
        ":results",
        ":signing",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "diagnosis",
    visibility = ["//:conformance_users"],
    deps = [
        ":results",
        "//conformance/judge:departure",
        "//conformance/judge:op_judge",
        "//conformance/judge:op_problem",
        "//conformance/judge:row_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "verify",
    visibility = ["//:conformance_users"],
    deps = [
        ":certificate",
        ":result_folder",
        ":results",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "certify",
    visibility = ["//:conformance_users"],
    deps = [
        ":certificate",
        ":child_process",
        ":diagnosis",
        ":result_folder",
        ":results",
        ":verify",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
)

npukit_test(
    name = "certify_test",
    size = "medium",
    data = [
        "//conformance/example:libexample.so",
        "//conformance/test_devices:libtest_devices.so",
    ],
    deps = [
        ":certify",
        ":result_folder",
        ":verify",
        "//conformance/reference:testing",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)

npukit_fuzzer(
    name = "result_folder_fuzzer",
    deps = [
        ":certify",
        ":reports",
        ":result_folder",
        ":verify",
        "//conformance/reference:testing",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
)
