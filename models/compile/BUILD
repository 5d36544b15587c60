load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "compile",
    implementation_deps = ["//models/checkpoint:file_names"],
    visibility = ["//visibility:public"],
    deps = [
        ":decoder_graphs",
        ":encoder_only_options",
        ":model_adapters",
        ":resolve_options",
        ":sizing",
        "//models/checkpoint",
        "//models/checkpoint:adapters",
        "//models/checkpoint:quantization_config",
        "//models/checkpoint:quantized_checkpoint",
        "//models/families",
        "//models/families:architecture",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/compiler",
        "//sdk/compiler:options",
        "//sdk/package",
        "//sdk/runtime:signature",
        "//sdk/runtime:stages",
    ],
)

npukit_library(
    name = "decoder_graphs",
    visibility = ["//:models_users"],
    deps = [
        ":model_adapters",
        ":resolve_options",
        "//models/blocks:attention",
        "//models/blocks:stack_builder",
        "//models/checkpoint:adapters",
        "//models/checkpoint:quantized_checkpoint",
        "//models/families:architecture",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/compiler",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/runtime:prefill_graphs",
        "//sdk/runtime:serving_graphs",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "resolve_options",
    visibility = ["//:models_users"],
    deps = [
        ":module_options",
        ":sizing",
        "//models/families:architecture",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/runtime:cache_geometry",
    ],
)

npukit_library(
    name = "sizing",
    visibility = ["//visibility:public"],
)

npukit_test(
    name = "compile_test",
    deps = [
        ":compile",
        "//models/families:architecture",
        "//sdk/base:testing",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "encoder_only_options",
    deps = [
        ":module_options",
        ":sizing",
        "//models/families:architecture",
        "//models/families:processor",
        "//models/image:pixel_settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
    ],
)

npukit_library(
    name = "module_options",
    deps = [
        "//models/blocks:stack",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/ir:graph",
    ],
)

npukit_test(
    name = "signature_check_test",
    deps = [
        ":compile",
        "//models/families:architecture",
        "//sdk/base:testing",
        "//sdk/runtime:signature_check",
    ],
)

npukit_library(
    name = "model_adapters",
    visibility = ["//:models_users"],
    deps = [
        "//models/checkpoint",
        "//models/checkpoint:adapter_files",
        "//models/checkpoint:adapters",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/compiler:options",
    ],
)
