load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "bert",
    deps = [
        "//models/families:text_encoder",
        "//sdk/runtime:signature",
    ],
)
