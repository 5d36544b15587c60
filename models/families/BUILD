load("//third_party:rules.bzl", "npukit_library")

# Every family. Each folder here is one, and registers its architectures when it is linked.
npukit_library(
    name = "families",
    visibility = ["//:models_users"],
    deps = ["//models/families/" + folder for folder in subpackages(include = ["*"])],
)

npukit_library(
    name = "architecture",
    implementation_deps = ["//sdk/base:suggestion"],
    visibility = ["//:models_users"],
    deps = [
        ":encoder_only",
        "//models/blocks:network",
        "//models/blocks:stack",
        "//models/checkpoint",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "config_fields",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        "//models/blocks:attention",
        "//models/blocks:feed_forward",
    ],
)

npukit_library(
    name = "language_model",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        ":config_fields",
    ],
)

npukit_library(
    name = "text_encoder",
    visibility = ["//:models_users"],
    deps = [
        ":encoder_only",
        "//models/blocks:network",
        "//models/blocks:stack",
        "//models/blocks:stack_builder",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "encoder_only",
    visibility = ["//:models_users"],
    deps = [
        "//models/blocks:network",
        "//models/blocks:stack",
        "//sdk/compiler:options",
    ],
)

npukit_library(
    name = "processor",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        "//models/image",
        "//models/text:tokenizer",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/runtime:tokens",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "expert_fields",
    visibility = ["//:models_users"],
    deps = [
        "//models/blocks:experts",
        "//sdk/base:settings",
    ],
)
