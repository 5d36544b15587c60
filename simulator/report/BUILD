load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(
    name = "profiler",
    deps = [
        "//simulator/isa:program",
        "//simulator/timing:performance_counters",
        "//simulator/timing:timeline",
    ],
)

npukit_library(
    name = "profile",
    implementation_deps = ["//sdk/base:json"],
    deps = [":profiler"],
)

npukit_library(
    name = "trace",
    implementation_deps = ["//sdk/base:json"],
    deps = [":profiler"],
)

npukit_library(
    name = "scatter_plot",
    implementation_deps = ["//sdk/base:markup"],
    visibility = ["//:simulator_users"],
)

npukit_library(
    name = "html_page",
    implementation_deps = [
        ":profile",
        ":scatter_plot",
        "//sdk/base:markup",
    ],
    visibility = ["//:simulator_users"],
    deps = [
        ":page_parts",
        ":profiler",
    ],
)

npukit_library(
    name = "test_device",
    testonly = True,
    deps = [":profiler"],
)

npukit_test(
    name = "profiler_test",
    deps = [
        ":profiler",
        ":test_device",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "profile_test",
    deps = [
        ":profile",
        ":test_device",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "trace_test",
    deps = [
        ":test_device",
        ":trace",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "scatter_plot_test",
    deps = [
        ":scatter_plot",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "html_page_test",
    deps = [
        ":html_page",
        ":test_device",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "page_parts",
    visibility = ["//:simulator_users"],
    deps = ["//sdk/base:markup"],
)
