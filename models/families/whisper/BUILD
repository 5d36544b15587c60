load("//models/families:family.bzl", "npukit_family")
load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

npukit_family(
    name = "whisper",
    srcs = ["whisper.cc"],
    hdrs = [],
    deps = [
        "//models/blocks:stack_builder",
        "//models/families/bart",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "log_mel",
    copts = HOT_COPTS,
    visibility = ["//:models_users"],
    deps = [
        "//models/audio",
        "//models/audio:fourier",
        "//models/checkpoint:processor_config",
        "//sdk/base:status",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "log_mel_test",
    data = [
        "//models/audio:goldens",
        "//models/audio:speech",
    ],
    deps = [
        ":log_mel",
        "//models/audio",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)
