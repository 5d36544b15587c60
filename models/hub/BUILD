load("//third_party:rules.bzl", "npukit_hub_test", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "hub",
    srcs = [
        "cache.cc",
        "cache.h",
        "environment.cc",
        "environment.h",
        "http.cc",
        "http.h",
        "hub.cc",
        "remote.cc",
        "remote.h",
    ],
    implementation_deps = [
        ":headers",
        "//models/checkpoint:file_names",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
        "@conda//:crypto",
        "@conda//:curl",
    ],
)

npukit_library(
    name = "progress_bar",
    visibility = ["//visibility:public"],
    deps = [":hub"],
)

npukit_library(
    name = "mock_server",
    testonly = True,
)

npukit_test(
    name = "hub_test",
    tags = ["threads"],
    deps = [
        ":hub",
        ":mock_server",
        ":progress_bar",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

npukit_hub_test(
    name = "download_test",
    deps = [
        ":hub",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:testing",
    ],
)

npukit_library(name = "headers")

npukit_fuzzer(
    name = "headers_fuzzer",
    deps = [":headers"],
)
