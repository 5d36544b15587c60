load("@npukit//conformance:defs.bzl", "npukit_conformance_test")
load("@npukit//conformance:plugin.bzl", "npukit_plugin")
load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "generate",
    srcs = ["generate.cc"],
    deps = [
        "@npukit//models/pipeline",
        "@npukit//simulator:plugin",
    ],
)

npukit_plugin(
    name = "libvendor.so",
    srcs = ["vendor.c"],
    linkopts = ["-lm"],
)

npukit_conformance_test(
    name = "conformance_test",
    # Without a filter, the whole suite runs, which takes minutes.
    filter = "abi,op,state,model",
    plugin = ":libvendor.so",
    precisions = ["fp32"],
    shard_count = 2,
)
