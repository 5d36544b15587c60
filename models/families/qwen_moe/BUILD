load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "qwen_moe",
    deps = [
        "//models/families:expert_fields",
        "//models/families/llama",
    ],
)
