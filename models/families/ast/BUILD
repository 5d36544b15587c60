load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "npukit_test")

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

npukit_test(
    name = "filter_bank_test",
    data = [
        "//models/audio:goldens",
        "//models/audio:speech",
    ],
    deps = [
        ":ast",
        "//models/audio",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)
