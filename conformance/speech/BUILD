load("//third_party:rules.bzl", "npukit_hub_test", "npukit_library", "npukit_test")

npukit_library(
    name = "goldens",
    testonly = True,
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    data = ["//models/audio:speech"],
    deps = [
        "//models/audio",
        "//models/speech:transcriber",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)

# A tiny Whisper with random weights and a 2-second window, from tools/goldens/whisper_seeded.py.
filegroup(
    name = "multilingual",
    srcs = glob(["testdata/multilingual/*"]),
    visibility = ["//:conformance_users"],
)

npukit_test(
    name = "seeded_test",
    data = [
        "testdata/seeded.json",
        ":multilingual",
    ] + glob(["testdata/english/*"]),
    deps = [
        ":goldens",
        "//models/audio",
        "//models/session",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_hub_test(
    name = "published_test",
    data = ["testdata/published.json"],
    deps = [
        ":goldens",
        "//sdk/base:testing",
    ],
)
