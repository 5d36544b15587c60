load("//third_party:rules.bzl", "npukit_library")

npukit_library(
    name = "inputs",
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/runtime:tokens",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "image_tokens",
    visibility = ["//:models_users"],
    deps = [
        ":inputs",
        "//sdk/base:status",
        "//sdk/tensor:layout",
    ],
)
