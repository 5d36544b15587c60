load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

package(default_visibility = ["//:tools"])

npukit_library(
    name = "simulation",
    copts = HOT_COPTS,
    deps = [
        ":cost",
        ":trace",
        "//sdk/base:checksum",
        "//sdk/base:status",
        "//sdk/serving:scheduler",
    ],
)

npukit_library(
    name = "design",
    deps = [
        ":simulation",
        ":step_costs",
        ":trace",
        "//models/pipeline:serving_package",
        "//models/pipeline:source",
        "//sdk/base:status",
        "//sdk/serving:policy",
        "//simulator:plugin",
        "//simulator/spec:text_format",
    ],
)

cc_binary(
    name = "replay_vllm",
    srcs = ["replay_vllm.cc"],
    deps = [
        ":interpolation",
        ":metrics",
        ":simulation",
        ":trace",
        "//sdk/base:file",
        "//sdk/base:status",
        "//tools/analysis:csv_table",
    ],
)

npukit_test(
    name = "design_test",
    size = "medium",
    deps = [
        ":design",
        ":metrics",
        ":search",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
        "//tools/analysis:estimate",
    ],
)

npukit_fuzzer(
    name = "trace_fuzzer",
    deps = [":trace"],
)

npukit_library(
    name = "interpolation",
    srcs = [],
    deps = ["//sdk/base:status"],
)

npukit_library(
    name = "step_costs",
    deps = [
        ":cost",
        ":interpolation",
        "//sdk/base:status",
        "//sdk/runtime:decoder",
        "//sdk/serving:graph_runner",
        "//sdk/serving:policy",
        "//tools/analysis:timing_only",
    ],
)

npukit_library(
    name = "metrics",
    deps = [
        ":simulation",
        ":trace",
        "//sdk/base:json",
    ],
)

npukit_library(
    name = "cost",
    srcs = [],
)

npukit_library(
    name = "trace",
    deps = [
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//tools/analysis:csv_table",
    ],
)

npukit_library(
    name = "search",
    deps = [
        ":design",
        ":metrics",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/compiler:module",
    ],
)

npukit_library(
    name = "report",
    deps = [
        ":metrics",
        ":simulation",
        ":trace",
        "//sdk/base:json",
        "//sdk/base:markup",
        "//simulator/report:page_parts",
        "//simulator/report:scatter_plot",
    ],
)

npukit_test(
    name = "trace_test",
    deps = [
        ":trace",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "simulation_test",
    deps = [
        ":metrics",
        ":simulation",
        "//sdk/base:testing",
    ],
)
