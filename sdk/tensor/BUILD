load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "dtype",
    copts = HOT_COPTS,
    implementation_deps = [":minifloat"],
    visibility = ["//visibility:public"],
)

npukit_library(
    name = "minifloat",
    copts = HOT_COPTS,
    visibility = ["//:sdk_users"],
)

npukit_test(
    name = "minifloat_test",
    deps = [":minifloat"],
)

npukit_test(
    name = "dtype_test",
    deps = [":dtype"],
)

npukit_library(
    name = "tensor",
    visibility = ["//visibility:public"],
    deps = [
        ":dtype",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "safetensors",
    visibility = ["//visibility:public"],
    deps = [
        ":tensor",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "safetensors_test",
    deps = [
        ":safetensors",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "layout",
    implementation_deps = [":strided"],
    visibility = ["//:sdk_users"],
    deps = [":tensor"],
)

npukit_library(
    name = "strided",
    visibility = ["//:sdk_users"],
    deps = [":tensor"],
)

npukit_test(
    name = "layout_test",
    deps = [":layout"],
)

npukit_fuzzer(
    name = "safetensors_fuzzer",
    deps = [
        ":safetensors",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)
