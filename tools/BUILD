load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "npukit",
    srcs = ["npukit_main.cc"],
    data = ["//conformance/reference:libnpukit_reference.so"],
    visibility = ["//visibility:public"],
    deps = [
        "//tools/cli:command",
        "//tools/cli:compile",
        "//tools/cli:devices",
        "//tools/cli:estimate",
        "//tools/cli:forward",
        "//tools/cli:inspect",
        "//tools/cli:run",
        "//tools/cli:sweep",
        "//tools/cli:tokenize",
        "//tools/cli:validate",
    ],
)

cc_binary(
    name = "run",
    srcs = ["run_main.cc"],
    visibility = ["//simulator:__pkg__"],
    deps = [
        "//tools/cli:command",
        "//tools/cli:run",
    ],
)
