load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "t5",
    deps = [
        "//models/families:text_encoder",
        "//sdk/runtime:signature",
    ],
)
