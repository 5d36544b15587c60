load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "generate",
    srcs = ["generate.cc"],
    deps = [
        "//models/pipeline",
        "//simulator:plugin",
    ],
)
