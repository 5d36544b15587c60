load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "image",
    visibility = ["//visibility:public"],
    deps = ["//sdk/base:status"],
)

npukit_library(
    name = "decode",
    srcs = [
        "bmp.cc",
        "codecs.h",
        "decode.cc",
        "gif.cc",
        "jpeg.cc",
        "orientation.cc",
        "orientation.h",
        "png.cc",
        "webp.cc",
    ],
    implementation_deps = [
        "@conda//:gif",
        "@conda//:webp",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":image",
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:jpeg",
        "@conda//:png",
    ],
)

npukit_library(
    name = "resize",
    copts = HOT_COPTS,
    visibility = ["//:models_users"],
    deps = [":image"],
)

npukit_library(
    name = "pixel_settings",
    visibility = ["//:models_users"],
    deps = [
        ":image",
        ":resize",
        "//sdk/base:settings",
    ],
)

# Drawn by tools/goldens/image.py.
filegroup(
    name = "samples",
    srcs = [
        "testdata/landscape.jpg",
        "testdata/panorama.jpg",
        "testdata/portrait.png",
    ],
    visibility = ["//:models_users"],
)

npukit_library(
    name = "testing",
    testonly = True,
    data = [
        "testdata/goldens.json",
        "testdata/goldens.safetensors",
        ":samples",
    ],
    visibility = ["//models:__subpackages__"],
    deps = [
        ":decode",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
        "@conda//:zlib",
    ],
)

npukit_test(
    name = "image_test",
    deps = [
        ":decode",
        ":resize",
        ":testing",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_fuzzer(
    name = "image_fuzzer",
    data = ["testdata/goldens.safetensors"],
    deps = [
        ":decode",
        "//models/families/gemma3",
        "//models/families/idefics3",
        "//models/families/llava_next",
        "//models/families/qwen_vl",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
        "@conda//:zlib",
    ],
)
