load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "ast",
    deps = [
        "//models/audio:fourier",
        "//models/blocks:convolution",
        "//models/blocks:stack_builder",
        "//models/checkpoint:processor_config",
        "//models/families:processor",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
    ],
)
