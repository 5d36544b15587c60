# Programs as release 0.1.0 had them, which must keep working with every later tree. The files
# that SHA256SUMS lists are verbatim copies: never edit or format them.

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//conformance:defs.bzl", "npukit_conformance_test")
load("//third_party:rules.bzl", "npukit_test")
load(":headers.bzl", "released_headers_test")

# The compiler looks beside a source file first, and so finds the released header. This has no
# dependency on //sdk/device:abi, so Bazel would refuse the build if it found today's.
cc_binary(
    name = "libexample.so",
    testonly = True,
    srcs = [
        "example_device.c",
        "sdk/device/npukit_device.h",
    ],
    linkopts = ["-lm"],
    linkshared = True,
)

npukit_conformance_test(
    name = "plugin_test",
    filter = "abi,op,pairs,state,model",
    plugin = ":libexample.so",
    precisions = ["fp32"],
    shard_count = 2,
)

cc_binary(
    name = "generate",
    testonly = True,
    srcs = ["generate.cc"],
    deps = [
        "//models/pipeline",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "released_test",
    data = [
        "SHA256SUMS",
        "example_device.c",
        "generate.cc",
        "sdk/device/npukit_device.h",
        ":generate",
        "//conformance/goldens:data",
    ],
    deps = [
        "//models/session",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

released_headers_test(name = "headers_test")
