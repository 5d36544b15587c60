load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "phi3",
    deps = ["//models/families/llama"],
)
