load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "resnet",
    deps = [
        "//models/blocks:convolution",
        "//models/checkpoint:processor_config",
        "//models/families:processor",
        "//models/image",
        "//models/image:pixel_settings",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
    ],
)
