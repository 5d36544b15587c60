load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//:tools"])

npukit_library(
    name = "estimate",
    deps = [
        ":memory_report",
        ":timing_only",
        "//models/compile:sizing",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/device",
        "//sdk/ir:builder",
        "//sdk/package",
        "//sdk/runtime:usage",
    ],
)

npukit_library(
    name = "sweep",
    deps = [
        ":estimate",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/device",
        "//simulator/execution:thread_pool",
        "//simulator/report:scatter_plot",
        "//simulator/spec:text_format",
    ],
)

npukit_library(
    name = "csv_table",
    deps = [
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "measured_workloads",
    deps = [
        ":estimate",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/ir:builder",
        "//sdk/ir:graph",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "comparison",
    deps = ["//sdk/base:json"],
)

npukit_library(
    name = "validation",
    deps = [
        ":comparison",
        ":csv_table",
        ":estimate",
        ":measured_rows",
        ":measured_workloads",
        "//models/checkpoint",
        "//models/compile",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/device:description",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "estimate_test",
    deps = [
        ":estimate",
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "sweep_test",
    deps = [
        ":sweep",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "validation_test",
    size = "medium",
    deps = [
        ":estimate",
        ":validation",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

npukit_library(
    name = "expert_report",
    deps = [
        "//sdk/base:json",
        "//sdk/device",
    ],
)

npukit_library(
    name = "memory_report",
    deps = [
        "//sdk/base:byte_size",
        "//sdk/base:json",
        "//sdk/package",
        "//sdk/runtime:signature",
        "//sdk/runtime:stages",
    ],
)

npukit_test(
    name = "memory_report_test",
    deps = [
        ":memory_report",
        "//models/compile",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "text_scores",
    deps = [
        "//sdk/base:status",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "text_scores_test",
    deps = [
        ":text_scores",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "graph_file",
    deps = [
        ":estimate",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/base:suggestion",
        "//sdk/ir:graph",
        "//sdk/ir:ops",
        "//sdk/ir:text",
        "//sdk/tensor",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "measured_rows",
    deps = [
        ":comparison",
        ":measured_workloads",
        ":prediction",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/device",
        "//simulator:plugin",
    ],
)

npukit_library(
    name = "prediction",
    deps = [
        ":estimate",
        "//models/checkpoint",
        "//models/compile",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/device",
    ],
)

npukit_test(
    name = "graph_file_test",
    deps = [
        ":graph_file",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "prediction_test",
    deps = [
        ":measured_workloads",
        ":prediction",
        "//models/checkpoint",
        "//models/compile",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "peaks_test",
    deps = [
        ":estimate",
        "//models/compile",
        "//models/families:architecture",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

npukit_library(
    name = "timing_only",
    srcs = [],
    deps = [
        "//sdk/compiler:module",
        "//sdk/device",
    ],
)
