load("//conformance:plugin.bzl", "npukit_plugin")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "host_buffer",
    visibility = ["//conformance:__subpackages__"],
    deps = ["//sdk/device:backend"],
)

# No library target wraps these sources, so only a process that loads the plug-in gets libtorch.
npukit_plugin(
    name = "libnpukit_reference.so",
    srcs = ["reference.cc"] + glob(["ops/*"]),
    copts = [
        "-include",
        "third_party/aten_headers.h",
    ],
    visibility = [
        "//:__pkg__",
        "//:conformance_users",
    ],
    deps = [
        ":host_buffer",
        "//sdk/base:status",
        "//sdk/device:backend",
        "//sdk/device:numerics",
        "//sdk/device:optional_features",
        "//sdk/ir:graph",
        "//sdk/ir:liveness",
        "//sdk/ir:ops",
        "//sdk/ir:text",
        "//third_party:aten_headers",
        "@conda//:abseil",
        "@conda//:torch",
    ],
)

npukit_test(
    name = "reference_test",
    data = [":libnpukit_reference.so"],
    deps = [
        "//sdk/base:testing",
        "//sdk/device",
        "//sdk/ir:text",
    ],
)

npukit_library(
    name = "testing",
    testonly = True,
    data = [":libnpukit_reference.so"],
    visibility = ["//:conformance_users"],
    deps = ["//sdk/device"],
)
