load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//:sdk_users"])

npukit_library(
    name = "quantized_type",
    deps = [
        "//sdk/tensor",
        "//sdk/tensor:minifloat",
    ],
)

npukit_library(
    name = "round_to_nearest",
    deps = [
        ":quantized_type",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "round_to_nearest_test",
    deps = [":round_to_nearest"],
)
