load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party:rules.bzl", "npukit_library")

cc_library(
    name = "coverage",
    srcs = ["coverage.cc"],
    hdrs = ["coverage.h"],
    copts = [
        "-O2",
        "-U_GLIBCXX_ASSERTIONS",
        "-fno-sanitize=all",
    ],
    # Bazel does not link this into plug-ins, so they call the program's copy.
    linkopts = [
        "-Wl,--export-dynamic-symbol=__wrap___sanitizer_cov_trace_pc",
        "-Wl,--export-dynamic-symbol=__sanitizer_cov_trace_cmpf",
        "-Wl,--export-dynamic-symbol=__sanitizer_cov_trace_cmpd",
    ],
    alwayslink = True,
)

# What --config=asan links into every program.
cc_library(
    name = "sanitizer_hooks",
    srcs = ["known_leaks.cc"],
    linkopts = ["-Wl,--export-dynamic-symbol=__lsan_default_suppressions"],
    visibility = ["//visibility:public"],
    deps = [":coverage"],
    alwayslink = True,
)

npukit_library(
    name = "fuzzer",
    testonly = True,
    visibility = ["//:sdk_users"],
)

npukit_library(
    name = "folder",
    testonly = True,
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:file",
    ],
)

npukit_library(
    name = "mutator",
    testonly = True,
    copts = ["-fno-sanitize=all"],
)

npukit_library(
    name = "quick_run",
    testonly = True,
    visibility = ["//:sdk_users"],
    deps = [
        ":fuzzer",
        ":mutator",
        "//sdk/base:file",
        "//sdk/base:testing",
        "@conda//:gtest_main",
    ],
    alwayslink = True,
)

npukit_library(
    name = "long_run",
    testonly = True,
    visibility = ["//:sdk_users"],
    deps = [
        ":coverage",
        ":folder",
        ":fuzzer",
        ":mutator",
        "//sdk/base:file",
    ],
    alwayslink = True,
)
