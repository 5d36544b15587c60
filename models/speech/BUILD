load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "alignment",
    deps = ["//sdk/tensor"],
)

npukit_library(name = "languages")

npukit_library(
    name = "speech_config",
    deps = [
        ":languages",
        ":timestamp_rules",
        "//sdk/base:member_names",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "subtitles",
    visibility = ["//visibility:public"],
    deps = [":transcript"],
)

npukit_library(
    name = "timestamp_rules",
    deps = ["//sdk/runtime:logits"],
)

npukit_library(
    name = "transcriber",
    visibility = ["//visibility:public"],
    deps = [
        ":transcript",
        ":transcription",
        "//models/audio",
        "//models/families:architecture",
        "//models/pipeline",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "transcript",
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/runtime:request",
        "//sdk/runtime:usage",
    ],
)

npukit_library(
    name = "transcription",
    deps = [
        ":speech_config",
        ":transcript",
        ":window_decoder",
        ":window_split",
        "//models/families/whisper:log_mel",
        "//models/pipeline:model",
        "//models/text:tokenizer",
        "//sdk/base:status",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "window_decoder",
    deps = [
        ":alignment",
        ":speech_config",
        "//models/pipeline:model",
        "//models/pipeline:teacher_forcing",
        "//sdk/base:status",
        "//sdk/runtime:logits",
        "//sdk/runtime:request",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(name = "window_split")

npukit_test(
    name = "speech_test",
    data = ["testdata/goldens.json"],
    deps = [
        ":alignment",
        ":languages",
        ":subtitles",
        ":timestamp_rules",
        ":window_split",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)
