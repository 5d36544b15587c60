load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "alignment",
    deps = ["//sdk/tensor"],
)

npukit_library(name = "languages")

npukit_library(
    name = "speech_config",
    deps = [
        ":fallback",
        ":languages",
        ":timestamps",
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
    name = "timestamps",
    deps = [
        "//sdk/runtime:logits",
    ],
)

npukit_library(
    name = "recognizer",
    visibility = ["//models/session:__pkg__"],
    deps = [
        ":transcript",
        ":transcription",
        "//models/audio",
        "//models/families:architecture",
        "//models/pipeline:lazy_model",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/runtime:generation_options",
    ],
)

npukit_library(
    name = "transcriber",
    visibility = ["//visibility:public"],
    deps = [
        ":recognizer",
        ":transcript",
        "//models/pipeline",
        "//models/pipeline:lazy_model",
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
        ":fallback",
        ":speech_config",
        ":timestamps",
        ":transcript",
        ":window_decoder",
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

npukit_test(
    name = "speech_test",
    data = ["testdata/goldens.json"],
    deps = [
        ":alignment",
        ":languages",
        ":subtitles",
        ":timestamps",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "fallback",
    deps = [
        "//sdk/base:status",
        "//sdk/runtime:generation_options",
        "//sdk/runtime:logits",
        "@conda//:zlib",
    ],
)
