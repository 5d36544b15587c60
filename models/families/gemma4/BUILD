load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "gemma4",
    deps = [
        "//models/blocks:experts",
        "//models/blocks:stack_context",
        "//models/families:expert_fields",
        "//models/families/gemma",
        "//models/families/llama",
        "//sdk/runtime:signature",
    ],
)
