load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "exaone",
    deps = ["//models/families/llama"],
)
