load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "olmo2",
    deps = ["//models/families/llama"],
)
