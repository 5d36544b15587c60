load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "npukit_test")

npukit_family(
    name = "llava_next",
    deps = [
        "//models/checkpoint:processor_config",
        "//models/families:language_model",
        "//models/families:processor",
        "//models/families/clip",
        "//models/image",
        "//models/image:pixel_settings",
        "//models/inputs",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "processor_test",
    deps = [
        ":llava_next",
        "//models/image:testing",
        "//sdk/base:testing",
    ],
)
