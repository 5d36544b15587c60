load("//third_party:rules.bzl", "npukit_library")

npukit_library(
    name = "network",
    visibility = ["//:models_users"],
    deps = [
        ":spec",
        "//models/checkpoint",
        "//models/checkpoint:adapters",
        "//models/checkpoint:packed_weights",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/ir:builder",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "relative_bias",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        ":spec",
    ],
)

npukit_library(
    name = "rope",
    visibility = ["//:models_users"],
    deps = ["//sdk/base:settings"],
)

npukit_library(
    name = "spec",
    visibility = ["//:models_users"],
    deps = [
        ":rope",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "stack_builder",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        ":relative_bias",
        ":spec",
        "//sdk/runtime:cache_geometry",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "convolution",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        "//sdk/base:status",
    ],
)
