load("//conformance:defs.bzl", "npukit_conformance_test")
load("//third_party:rules.bzl", "npukit_test")

# The simulator takes the suite as any vendor's device does.

npukit_conformance_test(
    name = "atom_test",
    plugin = "//simulator:libnpukit_sim.so",
    precisions = [
        "fp32",
        "bf16",
        "fp16",
    ],
    settings = {"hazard_check": "1"},
    shard_count = 2,
)

# Odd sizes and little scratchpad give every op several tiles and a tail.
npukit_conformance_test(
    name = "cramped_test",
    filter = "op,state",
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
