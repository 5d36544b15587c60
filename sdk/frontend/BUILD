load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "archive",
    deps = [
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/tensor",
        "@conda//:zip",
    ],
)

npukit_library(
    name = "arithmetic",
    deps = [
        ":movement",
        ":term",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "aten_graph",
    deps = [
        ":port_names",
        ":tensor_meta",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "attention",
    deps = [
        ":arithmetic",
        ":movement",
        ":term",
    ],
)

# With the rules, a file for each family of ops.
npukit_library(
    name = "call",
    srcs = [
        "aten_assembly.cc",
        "aten_elementwise.cc",
        "aten_indexing.cc",
        "aten_norms.cc",
        "aten_products.cc",
        "aten_recurrent.cc",
        "aten_reductions.cc",
        "aten_resampling.cc",
        "aten_views.cc",
        "aten_windows.cc",
        "call.cc",
    ],
    deps = [
        ":arithmetic",
        ":aten_graph",
        ":attention",
        ":movement",
        ":patterns",
        ":term",
    ],
)

npukit_library(
    name = "demand",
    deps = [
        ":aten_graph",
        ":translate",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "emit",
    deps = [
        ":aten_graph",
        ":demand",
        ":emit_elementwise",
        ":evaluate",
        ":movement",
        ":placement",
        ":translate",
        "//sdk/base:status",
        "//sdk/compiler:module",
    ],
)

npukit_library(
    name = "emit_elementwise",
    deps = [
        ":arithmetic",
        ":movement",
        ":placement",
        ":term",
    ],
)

npukit_library(
    name = "evaluate",
    deps = [
        ":tensor_meta",
        ":term",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/tensor:layout",
        "//sdk/tensor:strided",
    ],
)

npukit_library(
    name = "movement",
    deps = [
        ":term",
    ],
)

npukit_library(
    name = "patterns",
    deps = [
        ":arithmetic",
        ":movement",
        ":term",
    ],
)

npukit_library(
    name = "placement",
    deps = [
        ":movement",
        ":tensor_meta",
        ":term",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "port_names",
    deps = [
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "stored_tensors",
    deps = [
        ":archive",
        ":tensor_meta",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/tensor:strided",
    ],
)

npukit_library(
    name = "tensor_meta",
    deps = [
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "term",
    deps = [
        "//sdk/base:checksum",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/ir:graph",
    ],
)

npukit_library(
    name = "testing",
    testonly = True,
    visibility = ["//:sdk_users"],
    deps = [
        ":archive",
        "//sdk/base:status",
        "@conda//:zip",
    ],
)

filegroup(
    name = "archives",
    srcs = glob(["testdata/*"]),
    visibility = ["//:sdk_users"],
)

npukit_test(
    name = "torch_export_test",
    data = [":archives"],
    deps = [
        ":testing",
        ":torch_export",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "torch_export",
    implementation_deps = [
        ":archive",
        ":aten_graph",
        ":emit",
        ":guards",
        ":stored_tensors",
        ":translate",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/compiler",
        "//sdk/compiler:dead_code",
        "//sdk/compiler:rewrite",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/package",
    ],
)

npukit_library(
    name = "translate",
    deps = [
        ":arithmetic",
        ":aten_graph",
        ":call",
        ":evaluate",
        ":movement",
        ":narrow_types",
        ":stored_tensors",
        ":term",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "guards",
    visibility = ["//:sdk_users"],
    deps = [
        ":arithmetic",
        ":aten_graph",
        ":movement",
        ":translate",
        "//sdk/package:guard_names",
    ],
)

npukit_library(
    name = "narrow_types",
    visibility = ["//:sdk_users"],
    deps = [
        ":arithmetic",
        ":aten_graph",
        ":term",
    ],
)
