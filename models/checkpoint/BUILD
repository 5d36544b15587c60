load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

npukit_library(
    name = "adapter_files",
    implementation_deps = ["//models/text:pattern"],
    visibility = ["//:models_users"],
    deps = [
        ":module_change",
        "//sdk/base:file",
        "//sdk/base:member_names",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/base:suggestion",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "adapters",
    visibility = ["//:models_users"],
    deps = [
        ":adapter_files",
        ":checkpoint",
        ":module_change",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
    ],
)

npukit_library(
    name = "module_change",
    copts = HOT_COPTS,
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/tensor:layout",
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

npukit_library(
    name = "code_layouts",
    visibility = ["//:models_users"],
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "quantization_config",
    visibility = ["//:models_users"],
    deps = [
        ":checkpoint",
        "//models/text:pattern",
        "//sdk/base:file",
        "//sdk/base:member_names",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/compiler:quantized_product",
        "//sdk/quant:quantized_type",
    ],
)

npukit_library(
    name = "quantized_checkpoint",
    visibility = ["//:models_users"],
    deps = [
        ":checkpoint",
        ":code_layouts",
        ":quantization_config",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/compiler:quantized_product",
        "//sdk/compiler:quantized_weight",
        "//sdk/quant:grid",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "quantized_checkpoint_test",
    deps = [
        ":quantized_checkpoint",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)
