load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "clip",
    deps = [
        "//models/blocks:stack_builder",
        "//models/families:text_encoder",
        "//sdk/runtime:signature",
    ],
)
