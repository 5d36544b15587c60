load("//third_party:rules.bzl", "npukit_library", "npukit_proto_library", "npukit_test")

npukit_library(
    name = "graph",
    visibility = ["//:sdk_users"],
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "window",
    visibility = ["//:sdk_users"],
    deps = [":graph"],
)

npukit_library(
    name = "ops",
    srcs = ["ops.cc"] + glob(["ops/*"]),
    implementation_deps = ["//sdk/quant:quantized_type"],
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":window",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "op_set",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":ops",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "verifier",
    implementation_deps = ["@conda//:utf8proc"],
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":op_set",
        ":ops",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "builder",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":op_set",
        ":ops",
        ":verifier",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "text",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":op_set",
        ":ops",
        ":verifier",
        "//sdk/base:status",
    ],
)

npukit_proto_library(
    name = "graph_proto",
    src = "graph.proto",
)

npukit_library(
    name = "serialize",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":graph_proto",
        ":op_set",
        ":ops",
        ":verifier",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "liveness",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":ops",
    ],
)

npukit_test(
    name = "liveness_test",
    deps = [
        ":liveness",
        ":text",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "text_test",
    deps = [
        ":serialize",
        ":text",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "verifier_test",
    deps = [
        ":builder",
        ":ops",
        ":text",
        ":verifier",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "op_set_test",
    deps = [
        ":op_set",
        ":serialize",
        ":text",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "replication",
    visibility = ["//:sdk_users"],
    deps = [
        ":graph",
        ":ops",
    ],
)
