load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "gemma2",
    deps = ["//models/families/gemma"],
)
