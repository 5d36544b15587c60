load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "qwen_vl",
    deps = ["//models/families/llama"],
)
