load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "llama",
    deps = ["//models/blocks:rope"],
)
