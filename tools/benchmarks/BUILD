load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "generation_benchmark",
    srcs = ["generation_benchmark.cc"],
    deps = [
        "//models/compile",
        "//models/hub",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//simulator:plugin",
        "@conda//:benchmark",
        "@conda//:highway",
    ],
)
