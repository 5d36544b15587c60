load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(
    name = "costs",
    copts = HOT_COPTS,
    deps = [
        "//simulator/isa:patches",
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "timeline",
    copts = HOT_COPTS,
    deps = [
        ":busiest_chip",
        ":costs",
        "//simulator/isa:address",
        "//simulator/isa:program",
        "//simulator/isa:sequencer",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "event_loop",
    copts = HOT_COPTS,
    deps = [
        ":timeline",
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "hazards",
    deps = [
        ":timeline",
        "//simulator/isa:address",
        "//simulator/isa:patches",
        "//simulator/isa:program",
        "//simulator/isa:range_map",
        "//simulator/isa:sequencer",
    ],
)

npukit_library(
    name = "timer",
    deps = [
        ":busiest_chip",
        ":event_loop",
        ":execution_samples",
        ":hazards",
        ":timeline",
        "//sdk/base:status",
        "//simulator/isa:address",
        "//simulator/isa:program",
        "//simulator/isa:sequencer",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "performance_counters",
    deps = [
        ":costs",
        ":timeline",
        "//sdk/device:description",
        "//simulator/spec",
    ],
)

npukit_test(
    name = "timing_test",
    deps = [
        ":event_loop",
        ":hazards",
        ":timer",
        "//sdk/base:testing",
        "//simulator:test_graphs",
        "//simulator/codegen",
        "//simulator/spec:presets",
    ],
)

npukit_test(
    name = "performance_counters_test",
    deps = [
        ":performance_counters",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "fabric",
    deps = [
        "//simulator/isa:program",
        "//simulator/spec",
    ],
)

npukit_library(
    name = "busiest_chip",
    deps = [
        "//simulator/isa:address",
        "//simulator/isa:program",
    ],
)

npukit_test(
    name = "fabric_test",
    deps = [
        ":fabric",
        "//sdk/base:testing",
        "//simulator/spec:presets",
    ],
)

npukit_library(
    name = "execution_samples",
    deps = [
        ":timeline",
        "//simulator/isa:address",
        "//simulator/isa:program",
    ],
)
