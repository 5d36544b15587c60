load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "distilbert",
    deps = ["//models/families/bert"],
)
