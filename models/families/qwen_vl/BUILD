load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "npukit_test")

npukit_family(
    name = "qwen_vl",
    deps = [
        "//models/blocks:rope",
        "//models/blocks:stack_builder",
        "//models/blocks:stack_context",
        "//models/checkpoint:processor_config",
        "//models/families:processor",
        "//models/families/llama",
        "//models/image",
        "//models/image:pixel_settings",
        "//models/inputs",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/runtime:tokens",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "image_processor_test",
    deps = [
        ":qwen_vl",
        "//models/image:testing",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "processor_test",
    deps = [
        ":qwen_vl",
        "//sdk/base:testing",
    ],
)
