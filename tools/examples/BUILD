load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_test")

cc_binary(
    name = "chat",
    srcs = ["chat.cc"],
    deps = [
        "//models/session",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "chat_test",
    data = [
        ":chat",
        "//conformance/goldens:data",
    ],
    deps = [
        "//models/session",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

cc_binary(
    name = "generate",
    srcs = ["generate.cc"],
    deps = [
        "//models/pipeline",
        "//simulator:plugin",
    ],
)

filegroup(
    name = "installed",
    srcs = [
        "CMakeLists.txt",
        "chat.cc",
        "generate.cc",
    ],
    visibility = ["//tools/install:__pkg__"],
)
