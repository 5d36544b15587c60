load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "granite",
    deps = [
        "//models/families:expert_fields",
        "//models/families/llama",
    ],
)
