load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "adapters",
    visibility = ["//:models_users"],
    deps = [
        ":checkpoint",
        "//sdk/base:file",
        "//sdk/base:member_names",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/tensor:layout",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "checkpoint",
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:checksum",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "packed_weights",
    visibility = ["//:models_users"],
    deps = [
        ":checkpoint",
        "//sdk/base:member_names",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:quantization",
        "//sdk/quant:quantized_type",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "checkpoint_test",
    deps = [
        ":checkpoint",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "file_names",
    visibility = ["//models:__subpackages__"],
)

npukit_library(
    name = "processor_config",
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)
