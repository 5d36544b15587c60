load("//third_party:rules.bzl", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

package(default_visibility = ["//:conformance_users"])

npukit_library(
    name = "child_process",
    deps = ["//sdk/base:status"],
)

npukit_library(
    name = "signing",
    deps = [
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:sodium",
    ],
)

npukit_library(
    name = "waivers",
    deps = [
        "//conformance/suites:suite",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "results",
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
    deps = [
        ":checkpoints",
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
    deps = [
        ":results",
    ],
)

npukit_library(
    name = "certificate",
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
    deps = [
        ":reproducer",
        ":results",
        "//conformance/cases:random",
        "//conformance/judge:departure",
        "//conformance/judge:fusion_search",
        "//conformance/judge:op_judge",
        "//conformance/judge:op_problem",
        "//conformance/judge:row_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "verify",
    deps = [
        ":certificate",
        ":checkpoints",
        ":result_folder",
        ":results",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "certify",
    deps = [
        ":case_run",
        ":certificate",
        ":checkpoints",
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
        ":reproducer",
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

npukit_library(
    name = "case_run",
    deps = [
        ":child_process",
        ":diagnosis",
        ":result_folder",
        ":results",
        ":verify",
        "//conformance/cases:checkpoint_case",
        "//conformance/cases:soak_cases",
        "//conformance/judge:op_judge",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "checkpoints",
    deps = [
        ":signing",
        "//conformance/cases:checkpoint_case",
        "//conformance/suites:suite",
        "//models/hub",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "reproducer",
    deps = [
        ":results",
        "//conformance/judge:conditions",
        "//conformance/judge:op_judge",
        "//conformance/judge:op_problem",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)
