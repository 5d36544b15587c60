load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "prediction",
    visibility = ["//visibility:public"],
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "predictor",
    visibility = ["//visibility:public"],
    deps = [
        ":prediction",
        ":task",
        "//models/pipeline",
        "//models/pipeline:lazy_model",
        "//models/pipeline:source",
        "//sdk/base:status",
        "//sdk/runtime:usage",
    ],
)

npukit_library(
    name = "task",
    srcs = [
        "media_task.cc",
        "task.cc",
        "text_task.cc",
    ],
    visibility = ["//models/session:__pkg__"],
    deps = [
        ":answers",
        ":audio_chunks",
        ":entities",
        ":labels",
        ":prediction",
        ":sentence_embedding",
        "//models/audio",
        "//models/families:architecture",
        "//models/families:encoder_only",
        "//models/families:processor",
        "//models/image:decode",
        "//models/image:pixel_settings",
        "//models/pipeline:feeds",
        "//models/pipeline:forward_runner",
        "//models/pipeline:lazy_model",
        "//models/pipeline:model",
        "//models/text:ctc_decoder",
        "//models/text:tokenizer",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/runtime:signature",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "answers",
    deps = [
        ":labels",
        ":prediction",
        "//models/text:tokenizer",
        "//models/text:unicode",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "audio_chunks",
    deps = ["//models/families:encoder_only"],
)

npukit_library(
    name = "entities",
    deps = [
        ":labels",
        ":prediction",
        "//models/text:tokenizer",
        "//sdk/base:json",
    ],
)

npukit_library(
    name = "labels",
    deps = [
        ":prediction",
        "//sdk/base:json",
    ],
)

npukit_test(
    name = "answers_test",
    data = ["//models/text:encoder_tokenizers"],
    deps = [
        ":answers",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "audio_chunks_test",
    deps = [
        ":audio_chunks",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "entities_test",
    deps = [
        ":entities",
    ],
)

npukit_test(
    name = "labels_test",
    deps = [
        ":labels",
    ],
)

npukit_library(
    name = "sentence_embedding",
    visibility = ["//:models_users"],
    deps = [
        "//models/text:unicode",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/tensor",
        "//sdk/tensor:safetensors",
    ],
)

npukit_test(
    name = "sentence_embedding_test",
    deps = [
        ":sentence_embedding",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/tensor:safetensors",
    ],
)
