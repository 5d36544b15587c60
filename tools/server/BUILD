load("//third_party:rules.bzl", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

package(default_visibility = ["//:tools"])

npukit_library(
    name = "http_server",
    # The library's header is slow to optimize, and the model's time dwarfs its own.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    implementation_deps = ["@conda//:httplib"],
    deps = [
        ":http",
        "//sdk/base:status",
    ],
)

npukit_fuzzer(
    name = "request_fuzzer",
    deps = [
        ":request",
        ":tool_calls",
    ],
)

npukit_library(
    name = "embedding_service",
    deps = [
        ":request",
        ":service",
        ":turn_taking",
        "//models/tasks:predictor",
        "//models/tasks:sentence_embedding",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "engine_thread",
    deps = [
        "//sdk/base:status",
        "//sdk/serving:serving_engine",
    ],
)

npukit_library(
    name = "text_service",
    deps = [
        ":engine_thread",
        ":reply_writer",
        ":request",
        ":service",
        "//models/pipeline:detokenizer",
        "//models/pipeline:lazy_model",
        "//models/pipeline:model",
        "//models/pipeline:prompt_processor",
        "//models/pipeline:serving_package",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "service",
    deps = [
        ":http",
        "//models/pipeline:source",
        "//sdk/base:status",
        "//sdk/serving:policy",
    ],
)

npukit_library(
    name = "turn_taking",
    srcs = [],
    deps = [
        ":http",
        ":service",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "tool_calls",
    deps = ["//sdk/base:json"],
)

npukit_library(
    name = "http",
    deps = ["//sdk/base:json"],
)

npukit_library(
    name = "request",
    deps = [
        "//models/pipeline:conversation",
        "//models/pipeline:prompt",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/base:suggestion",
        "//sdk/runtime:generation_options",
    ],
)

npukit_library(
    name = "speech_service",
    deps = [
        ":service",
        ":turn_taking",
        "//models/audio",
        "//models/speech:subtitles",
        "//models/speech:transcriber",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "reply_writer",
    deps = [
        ":engine_thread",
        ":request",
        ":tool_calls",
        "//models/pipeline:detokenizer",
        "//models/text:tokenizer",
        "//models/text:unicode",
        "//sdk/base:json",
    ],
)

npukit_test(
    name = "tool_calls_test",
    deps = [
        ":tool_calls",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "request_test",
    deps = [
        ":request",
        "//sdk/base:testing",
    ],
)
