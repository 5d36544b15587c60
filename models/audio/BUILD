load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "audio",
    srcs = [
        "audio.cc",
        "codecs.h",
        "mp3.cc",
        "sound_file.cc",
        "streams.cc",
    ],
    implementation_deps = [
        "@conda//:mpg123",
        "@conda//:ogg",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:sndfile",
        "@conda//:soxr",
    ],
)

npukit_library(
    name = "fourier",
    copts = HOT_COPTS,
    visibility = ["//:models_users"],
)

# Synthetic English at 16 kHz and its text, from tools/goldens/speech.py.
filegroup(
    name = "speech",
    srcs = [
        "testdata/long.ogg",
        "testdata/long.txt",
        "testdata/short.flac",
        "testdata/short.txt",
    ],
    visibility = ["//:models_users"],
)

# Features of those clips, from tools/goldens/audio.py.
filegroup(
    name = "goldens",
    srcs = [
        "testdata/goldens.json",
        "testdata/goldens.safetensors",
    ],
    visibility = ["//models:__subpackages__"],
)

npukit_test(
    name = "audio_test",
    data = [":speech"],
    deps = [
        ":audio",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "@conda//:sndfile",
    ],
)

npukit_fuzzer(
    name = "audio_fuzzer",
    deps = [
        ":audio",
        "//models/families/whisper:log_mel",
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:sndfile",
    ],
)
