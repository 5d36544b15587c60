load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "gpt_oss",
    deps = [
        "//models/families:expert_fields",
        "//models/families/llama",
    ],
)
