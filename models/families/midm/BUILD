load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "midm",
    deps = ["//models/families/gpt2"],
)
