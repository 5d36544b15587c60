load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "mistral",
    deps = ["//models/families/llama"],
)
