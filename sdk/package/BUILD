load("//third_party:rules.bzl", "npukit_library", "npukit_proto_library", "npukit_test")

npukit_proto_library(
    name = "manifest_proto",
    src = "manifest.proto",
)

npukit_library(
    name = "package",
    implementation_deps = ["//sdk/base:directory"],
    visibility = ["//visibility:public"],
    deps = [
        ":manifest_proto",
        "//sdk/base:atomic_file",
        "//sdk/base:checksum",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/ir:serialize",
        "//sdk/tensor:safetensors",
    ],
)

npukit_test(
    name = "package_test",
    deps = [
        ":package",
        "//sdk/base:atomic_file",
        "//sdk/base:checksum",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)

npukit_library(
    name = "guard_names",
    visibility = ["//sdk:__subpackages__"],
)
