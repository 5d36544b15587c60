load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "smollm3",
    deps = ["//models/families/llama"],
)
