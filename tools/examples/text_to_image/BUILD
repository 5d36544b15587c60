load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "ddim",
    deps = [
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(name = "noise")

npukit_library(
    name = "png_file",
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:status",
        "//sdk/tensor",
        "//sdk/tensor:layout",
        "@conda//:png",
    ],
)

cc_binary(
    name = "text_to_image",
    srcs = ["main.cc"],
    deps = [
        ":ddim",
        ":noise",
        ":png_file",
        "//models/pipeline:model",
        "//models/pipeline:source",
        "//models/text:tokenizer",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/frontend:torch_export",
        "//sdk/runtime:program",
        "//simulator:plugin",
        "@conda//:abseil",
    ],
)

npukit_test(
    name = "text_to_image_test",
    data = [
        ":text_to_image",
        "//conformance/goldens:data",
    ],
    deps = [
        "//models/image:decode",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)
