load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "qwen",
    deps = ["//models/families/llama"],
)
