load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "npukit_test")

npukit_family(
    name = "idefics3",
    deps = [
        "//models/blocks:stack_builder",
        "//models/checkpoint:processor_config",
        "//models/families:language_model",
        "//models/families:processor",
        "//models/families/clip",
        "//models/image",
        "//models/image:pixel_settings",
        "//models/inputs",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "image_processor_test",
    deps = [
        ":idefics3",
        "//models/image:testing",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "tile_layout_test",
    deps = [
        ":idefics3",
        "//sdk/base:testing",
    ],
)
