load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "attention",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":rope",
        ":stack_context",
        "//sdk/runtime:signature",
    ],
)

npukit_test(
    name = "attention_test",
    deps = [
        ":attention",
        ":stack_context",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "block",
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:settings",
        "//sdk/ir:graph",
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

npukit_test(
    name = "convolution_test",
    deps = [
        ":convolution",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "feed_forward",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":stack_context",
        "//sdk/ir:ops",
    ],
)

npukit_test(
    name = "feed_forward_test",
    deps = [
        ":feed_forward",
        ":stack_context",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "network",
    srcs = [
        "adaptation.cc",
        "adaptation.h",
        "network.cc",
    ],
    visibility = ["//:models_users"],
    deps = [
        "//models/checkpoint",
        "//models/checkpoint:adapters",
        "//models/checkpoint:module_change",
        "//models/checkpoint:quantized_checkpoint",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:quantized_product",
        "//sdk/compiler:quantized_weight",
        "//sdk/ir:builder",
        "//sdk/runtime:signature",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "network_test",
    deps = [
        ":network",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "relative_bias",
    visibility = ["//:models_users"],
    deps = [":network"],
)

npukit_test(
    name = "relative_bias_test",
    deps = [
        ":relative_bias",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "rope",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        "//sdk/base:settings",
        "//sdk/runtime:signature",
    ],
)

npukit_test(
    name = "rope_test",
    deps = [
        ":rope",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "stack",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":relative_bias",
    ],
)

npukit_library(
    name = "stack_builder",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        ":stack",
        ":stack_context",
    ],
)

npukit_test(
    name = "stack_builder_test",
    deps = [
        ":stack_builder",
        ":testing",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "stack_context",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":relative_bias",
        ":rope",
        ":stack",
        "//sdk/runtime:cache_geometry",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "testing",
    testonly = True,
    deps = [
        ":network",
        "//models/checkpoint",
        "//sdk/base:testing",
        "//sdk/compiler:module",
        "//sdk/runtime:cache_geometry",
    ],
)

npukit_library(
    name = "delta_net",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":stack_context",
        "//sdk/ir:ops",
        "//sdk/runtime:signature",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "expert_projection",
    visibility = ["//:models_users"],
    deps = [
        ":network",
        "//models/checkpoint:quantized_checkpoint",
        "//sdk/base:status",
        "//sdk/compiler:quantized_product",
        "//sdk/compiler:quantized_weight",
    ],
)

npukit_library(
    name = "experts",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":expert_projection",
        ":feed_forward",
        ":router",
        ":stack_context",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "latent_attention",
    visibility = ["//:models_users"],
    deps = [
        ":block",
        ":network",
        ":rope",
        ":stack_context",
    ],
)

npukit_library(
    name = "router",
    visibility = ["//:models_users"],
    deps = [":network"],
)
