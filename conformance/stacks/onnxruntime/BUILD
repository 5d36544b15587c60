load("//conformance:plugin.bzl", "npukit_plugin")

# Manual, so that //... does not install ONNX Runtime. `.ci/long onnxruntime` builds and tests it.
npukit_plugin(
    name = "libnpukit_onnxruntime.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["manual"],
    deps = [
        "@conda//:json",
        "@onnxruntime",
    ],
)
