load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "bart",
    deps = ["//models/families:text_encoder"],
)
