load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(
    name = "program",
    deps = [
        "//sdk/ir:ops",
        "//sdk/ir:window",
        "//sdk/quant:quantized_type",
        "//sdk/tensor",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "address",
    deps = [":program"],
)

npukit_library(
    name = "sequencer",
    copts = HOT_COPTS,
    deps = [
        ":address",
        ":program",
    ],
)

npukit_library(
    name = "patches",
    deps = [":program"],
)

npukit_library(name = "range_map")

npukit_library(
    name = "disassembler",
    deps = [":program"],
)

npukit_test(
    name = "isa_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":address",
        ":disassembler",
        ":patches",
        ":range_map",
        ":sequencer",
    ],
)
