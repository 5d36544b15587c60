load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

package(default_visibility = ["//:sdk_users"])

npukit_library(
    name = "quantized_type",
    deps = [
        "//sdk/tensor",
        "//sdk/tensor:minifloat",
    ],
)

npukit_library(
    name = "grid",
    deps = [
        ":quantized_type",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "round_to_nearest",
    copts = HOT_COPTS,
    deps = [
        ":grid",
        ":quantized_type",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "round_to_nearest_test",
    deps = [":round_to_nearest"],
)

npukit_library(
    name = "scale_search",
    # Comparisons of floats vectorize only if they need not trap. No result changes.
    copts = HOT_COPTS + ["-fno-trapping-math"],
    deps = [
        ":grid",
        ":quantized_type",
        ":round_to_nearest",
        "//sdk/tensor",
        "//sdk/tensor:dtype",
    ],
)

npukit_test(
    name = "scale_search_test",
    deps = [
        ":round_to_nearest",
        ":scale_search",
    ],
)

npukit_library(
    name = "error_feedback",
    copts = HOT_COPTS,
    deps = [
        ":grid",
        "//sdk/base:status",
        "//sdk/tensor",
    ],
)

npukit_test(
    name = "error_feedback_test",
    deps = [
        ":error_feedback",
        ":round_to_nearest",
        "//sdk/base:testing",
    ],
)
