load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "qwen3_next",
    deps = [
        "//models/blocks:delta_net",
        "//models/families/llama",
        "//models/families/qwen_moe",
    ],
)
