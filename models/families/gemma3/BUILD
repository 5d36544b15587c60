load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "npukit_test")

npukit_family(
    name = "gemma3",
    deps = [
        "//models/checkpoint:processor_config",
        "//models/families:processor",
        "//models/families/clip",
        "//models/families/gemma",
        "//models/image",
        "//models/image:pixel_settings",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "processor_test",
    deps = [
        ":gemma3",
        "//models/image:testing",
        "//sdk/base:status",
        "//sdk/base:testing",
        "//sdk/tensor:layout",
    ],
)
