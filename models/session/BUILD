load("//third_party:rules.bzl", "npukit_library")

# Its test needs a device, so it is //conformance/goldens:session_test.
npukit_library(
    name = "session",
    visibility = ["//visibility:public"],
    deps = [
        "//models/families:architecture",
        "//models/pipeline:lazy_model",
        "//models/pipeline:model",
        "//models/pipeline:prompt",
        "//models/pipeline:prompt_processor",
        "//models/pipeline:source",
        "//models/pipeline:text_generator",
        "//models/speech:recognizer",
        "//models/speech:transcript",
        "//models/tasks:prediction",
        "//models/tasks:task",
        "//sdk/base:status",
        "//sdk/runtime:generation_options",
        "//sdk/runtime:usage",
    ],
)
