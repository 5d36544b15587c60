load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "block_pool",
    visibility = ["//:sdk_users"],
)

npukit_library(
    name = "cache_geometry",
    visibility = ["//visibility:public"],
)

npukit_library(
    name = "decoder",
    implementation_deps = [":signature_check"],
    visibility = ["//visibility:public"],
    deps = [
        ":cache_geometry",
        ":loaded_module",
        ":prefill_graphs",
        ":signature",
        ":step_inputs",
        ":tokens",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/package",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "engine",
    visibility = ["//visibility:public"],
    deps = [
        ":decoder",
        ":decoding",
        ":request",
        ":sequences",
        ":signature",
        ":usage",
        "//sdk/base:status",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "generation_options",
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:json",
        "//sdk/base:member_names",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/base:suggestion",
    ],
)

npukit_library(
    name = "loaded_module",
    visibility = ["//:sdk_users"],
    deps = [
        ":execution_hook",
        ":staged_device",
        ":stages",
        "//sdk/base:byte_size",
        "//sdk/base:status",
        "//sdk/compiler:legalization",
        "//sdk/compiler:module",
        "//sdk/compiler:options",
        "//sdk/device",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "logits",
    visibility = ["//:sdk_users"],
    deps = [":generation_options"],
)

npukit_library(
    name = "program",
    visibility = ["//visibility:public"],
    deps = [
        ":loaded_module",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/package",
        "//sdk/package:guard_names",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "request",
    visibility = ["//visibility:public"],
    deps = [
        ":generation_options",
        ":sequences",
        ":tokens",
    ],
)

npukit_library(
    name = "decoding",
    srcs = [
        "beam_search.cc",
        "decoding.cc",
    ],
    visibility = ["//:sdk_users"],
    deps = [
        ":logits",
        ":request",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "sequences",
    visibility = ["//visibility:public"],
    deps = [
        ":block_pool",
        ":decoder",
        ":tokens",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "signature",
    visibility = ["//:sdk_users"],
)

npukit_library(
    name = "signature_check",
    visibility = ["//:sdk_users"],
    deps = [
        ":cache_geometry",
        ":prefill_graphs",
        ":serving_graphs",
        ":signature",
        "//sdk/base:status",
        "//sdk/package",
    ],
)

npukit_library(
    name = "step_inputs",
    visibility = ["//:sdk_users"],
    deps = [
        ":cache_geometry",
        ":loaded_module",
        ":signature",
        ":tokens",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "tokens",
    visibility = ["//visibility:public"],
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "usage",
    visibility = ["//visibility:public"],
    deps = ["//sdk/device"],
)

npukit_library(
    name = "fake_decoder",
    testonly = True,
    deps = [
        ":decoder",
        ":signature",
        "//sdk/base:checksum",
        "//sdk/device:backend",
        "//sdk/ir:builder",
    ],
)

npukit_test(
    name = "decoder_test",
    deps = [
        ":decoder",
        ":fake_decoder",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "engine_test",
    tags = ["threads"],
    deps = [
        ":engine",
        ":fake_decoder",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "logits_test",
    deps = [
        ":decoding",
        ":logits",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "sequences_test",
    deps = [
        ":fake_decoder",
        ":sequences",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "staged_device",
    visibility = ["//:sdk_users"],
    deps = [
        ":stages",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/device:backend",
    ],
)

npukit_library(
    name = "stages",
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/ir:graph",
        "//sdk/ir:liveness",
        "//sdk/ir:ops",
        "//sdk/ir:replication",
    ],
)

npukit_library(
    name = "prefill_graphs",
    visibility = ["//:sdk_users"],
    deps = [
        ":signature",
        ":tokens",
        "//sdk/compiler:options",
        "//sdk/package",
    ],
)

npukit_test(
    name = "prefill_graphs_test",
    deps = [
        ":prefill_graphs",
        ":signature",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "serving_graphs",
    visibility = ["//:sdk_users"],
    deps = [
        ":loaded_module",
        ":signature",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "execution_hook",
    visibility = ["//:sdk_users"],
)
