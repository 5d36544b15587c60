load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "assembler",
    deps = ["//simulator/isa:program"],
)

npukit_library(
    name = "lowering",
    deps = [
        ":assembler",
        ":placement",
        "//sdk/ir:graph",
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "gemm_tiling",
    deps = [
        "//simulator/spec",
        "//simulator/timing:costs",
    ],
)

npukit_library(
    name = "fuse_gates",
    deps = ["//sdk/ir:graph"],
)

npukit_library(
    name = "strided_map",
    deps = [":lowering"],
)

# A file for each family of ops.
npukit_library(
    name = "ops",
    srcs = glob(["ops/*.cc"]),
    hdrs = glob(["ops/*.h"]),
    deps = [
        ":attention_tiling",
        ":fuse_gates",
        ":gemm_tiling",
        ":lowering",
        ":strided_map",
        "//sdk/ir:graph",
        "//simulator/execution:operation",
        "//simulator/isa:patches",
        "//simulator/isa:program",
        "//simulator/spec",
        "//simulator/timing:fabric",
    ],
)

npukit_library(
    name = "placement",
    deps = [
        "//sdk/ir:graph",
        "//sdk/ir:liveness",
        "//simulator/isa:program",
        "//simulator/isa:range_map",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "schedule",
    deps = [
        "//simulator/isa:program",
        "//simulator/isa:range_map",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "codegen",
    visibility = ["//simulator:__subpackages__"],
    deps = [
        ":fuse_gates",
        ":lowering",
        ":ops",
        ":placement",
        ":schedule",
        ":strided_map",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "testing",
    testonly = True,
    deps = [
        "//sdk/ir:text",
        "//simulator/spec:presets",
    ],
)

npukit_test(
    name = "codegen_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":assembler",
        ":attention_tiling",
        ":codegen",
        ":fuse_gates",
        ":gemm_tiling",
        ":placement",
        ":schedule",
        ":testing",
        "//sdk/base:testing",
        "//simulator/isa:sequencer",
    ],
)

npukit_library(
    name = "attention_tiling",
    deps = [
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)
