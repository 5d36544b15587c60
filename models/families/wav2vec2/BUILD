load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "wav2vec2",
    deps = [
        "//models/audio",
        "//models/blocks:convolution",
        "//models/blocks:stack_builder",
        "//models/checkpoint:processor_config",
        "//models/families:processor",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
    ],
)
