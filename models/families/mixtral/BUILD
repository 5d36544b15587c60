load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "mixtral",
    deps = [
        "//models/families:expert_fields",
        "//models/families/llama",
    ],
)
