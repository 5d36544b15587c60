load("//third_party:rules.bzl", "npukit_library")

npukit_library(
    name = "processor_config",
    visibility = ["//models:__subpackages__"],
    deps = [
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)
