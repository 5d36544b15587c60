load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "dram",
    deps = [
        "//sdk/base:status",
        "//sdk/device:backend",
        "//simulator/execution:zeroed_memory",
        "//simulator/isa:address",
        "//simulator/timing:performance_counters",
    ],
)

npukit_library(
    name = "backend",
    implementation_deps = [
        "//sdk/base:checksum",
        "//sdk/base:suggestion",
        "//sdk/device:numerics",
    ],
    deps = [
        ":dram",
        ":expert_load",
        "//sdk/base:status",
        "//sdk/device:abi",
        "//sdk/device:backend",
        "//sdk/device:optional_features",
        "//simulator/codegen",
        "//simulator/execution:executor",
        "//simulator/isa:disassembler",
        "//simulator/report:html_page",
        "//simulator/report:profile",
        "//simulator/report:profiler",
        "//simulator/report:trace",
        "//simulator/spec:presets",
        "//simulator/timing:busiest_chip",
        "//simulator/timing:performance_counters",
        "//simulator/timing:timer",
    ],
)

npukit_library(
    name = "plugin",
    visibility = ["//visibility:public"],
    deps = [
        ":backend",
        "//sdk/device",
        "//simulator/spec:presets",
    ],
)

cc_binary(
    name = "libnpukit_sim.so",
    srcs = ["library.cc"],
    additional_linker_inputs = ["//sdk/device:plugin.lds"],
    linkopts = ["-Wl,--version-script=$(location //sdk/device:plugin.lds)"],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":backend"],
)

npukit_library(
    name = "test_graphs",
    testonly = True,
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//simulator:__subpackages__"],
    deps = [
        "//sdk/ir:builder",
        "//sdk/ir:graph",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "values_test",
    tags = ["threads"],
    deps = [
        ":plugin",
        ":test_graphs",
        "//sdk/base:testing",
        "@conda//:highway",
    ],
)

npukit_test(
    name = "numerics_test",
    tags = ["threads"],
    deps = [
        ":plugin",
        ":test_graphs",
        "//sdk/base:testing",
        "//sdk/device:numerics",
        "//sdk/ir:text",
    ],
)

# `bazel run //simulator -- ARGS` is `npukit run ARGS`.
alias(
    name = "simulator",
    actual = "//tools:run",
)

npukit_test(
    name = "device_test",
    data = [":libnpukit_sim.so"],
    deps = [
        ":plugin",
        ":test_graphs",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)

cc_binary(
    name = "benchmark",
    testonly = True,
    srcs = ["benchmark.cc"],
    deps = [
        ":test_graphs",
        "//simulator/codegen",
        "//simulator/kernels:gemm",
        "//simulator/kernels:rows",
        "//simulator/spec:presets",
        "//simulator/timing:event_loop",
        "@conda//:benchmark",
    ],
)

npukit_fuzzer(
    name = "ir_text_fuzzer",
    deps = [
        ":plugin",
        ":test_graphs",
        "//sdk/base:status",
        "//sdk/compiler",
        "//sdk/ir:serialize",
        "//sdk/ir:text",
    ],
)

npukit_fuzzer(
    name = "device_spec_fuzzer",
    deps = [
        ":plugin",
        ":test_graphs",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "expert_load",
    deps = [
        "//sdk/base:checksum",
        "//sdk/base:json",
        "//simulator/isa:address",
        "//simulator/isa:program",
    ],
)
