load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "exaone4",
    deps = ["//models/families/llama"],
)
