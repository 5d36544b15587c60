load("//conformance:defs.bzl", "npukit_conformance_test")
load("//third_party:rules.bzl", "npukit_test")
load(":chips.bzl", "CHIPS")

# The simulator takes the suite as any vendor's device does.

npukit_conformance_test(
    name = "atom_test",
    filter = "abi,op,state,model",
    plugin = "//simulator:libnpukit_sim.so",
    precisions = [
        "fp32",
        "bf16",
        "fp16",
    ],
    settings = {"hazard_check": "1"},
    shard_count = 2,
)

# A sample of what takes long. `.ci/long simulator` runs it all.
npukit_conformance_test(
    name = "reach_test",
    filter = "values,drawn/*attention,drawn/graph/cube*,size/*/*/past_131072,huge/kv_write,soak",
    plugin = "//simulator:libnpukit_sim.so",
    precisions = ["fp16"],
    shard_count = 1,
)

# Odd sizes and little scratchpad give every op several tiles and a tail.
npukit_conformance_test(
    name = "cramped_test",
    filter = "op,state,pairs",
    plugin = "//simulator:libnpukit_sim.so",
    settings = {
        "hazard_check": "1",
        "spec.cores": "3",
        "spec.matrix.columns": "10",
        "spec.matrix.rows": "6",
        "spec.scratchpad.bytes": "65536",
    },
    shard_count = 1,
)

npukit_test(
    name = "chips_test",
    size = "medium",
    data = ["//simulator:libnpukit_sim.so"],
    env = {"NPUKIT_CHIPS": json.encode(CHIPS)},
    deps = [
        "//conformance/certification:certify",
        "//conformance/certification:reports",
        "//conformance/reference:testing",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

[
    npukit_conformance_test(
        name = name + "_test",
        timeout = "eternal",
        plugin = "//simulator:libnpukit_sim.so",
        precisions = [chip["precision"]],
        settings = {"spec.numerics": " ".join(chip["numerics"])},
        shard_count = 1,
        tags = [
            "exclusive",
            "manual",
        ],
    )
    for name, chip in CHIPS.items()
]

# Every case of the suite on each chip, one chip at a time.
test_suite(
    name = "whole_suite_on_chips",
    tags = ["manual"],
    tests = [name + "_test" for name in CHIPS],
)

npukit_test(
    name = "serving_test",
    size = "medium",
    deps = [
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:model",
        "//sdk/base:testing",
        "//sdk/runtime:engine",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "serving_engine_test",
    size = "medium",
    deps = [
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:testing",
        "//sdk/serving:serving_engine",
        "//simulator:plugin",
    ],
)
