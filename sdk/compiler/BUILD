load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "compiler",
    visibility = ["//:sdk_users"],
    deps = [
        ":constant_folding",
        ":dead_code",
        ":fusion",
        ":module",
        ":norm_folding",
        ":options",
        ":precision",
        ":quantization",
        ":tensor_parallel",
        "//sdk/base:status",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "constant_folding",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/ir:text",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "dead_code",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "fusion",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "module",
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/ir:liveness",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "norm_folding",
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "options",
    implementation_deps = ["//sdk/base:suggestion"],
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:json",
        "//sdk/base:member_names",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "precision",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "quantization",
    visibility = ["//:sdk_users"],
    deps = [
        ":hessians",
        ":module",
        ":options",
        ":quantized_product",
        ":quantized_weight",
        ":rewrite",
        "//sdk/base:status",
        "//sdk/quant:error_feedback",
        "//sdk/quant:quantized_type",
    ],
)

npukit_library(
    name = "quantized_weight",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":options",
        "//sdk/base:status",
        "//sdk/quant:error_feedback",
        "//sdk/quant:grid",
        "//sdk/quant:quantized_type",
        "//sdk/quant:round_to_nearest",
        "//sdk/quant:scale_search",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "quantized_product",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":quantized_weight",
        "//sdk/base:status",
        "//sdk/ir:builder",
        "//sdk/ir:graph",
        "//sdk/ir:ops",
        "//sdk/quant:quantized_type",
    ],
)

npukit_library(
    name = "hessians",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
        "//sdk/ir:builder",
        "//sdk/ir:graph",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "rewrite",
    visibility = ["//:sdk_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/ir:builder",
        "//sdk/ir:graph",
    ],
)

npukit_library(
    name = "sharding_plan",
    visibility = ["//:sdk_users"],
    deps = ["//sdk/ir:graph"],
)

npukit_library(
    name = "tensor_parallel",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        ":sharding_plan",
        "//sdk/base:status",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "testing",
    testonly = True,
    deps = [
        ":dead_code",
        ":module",
        "//sdk/base:testing",
        "//sdk/ir:ops",
        "//sdk/ir:text",
    ],
)

# One program for the tests beside each pass, which saves a link for each.
npukit_test(
    name = "passes_test",
    srcs = glob(
        ["*_test.cc"],
        exclude = ["options_test.cc"],
    ),
    deps = [
        ":compiler",
        ":constant_folding",
        ":dead_code",
        ":fusion",
        ":legalization",
        ":norm_folding",
        ":precision",
        ":quantization",
        ":sharding_plan",
        ":tensor_parallel",
        ":testing",
        "//sdk/base:testing",
        "//sdk/ir:ops",
    ],
)

npukit_test(
    name = "options_test",
    deps = [
        ":options",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "legalization",
    visibility = ["//:sdk_users"],
    deps = [
        ":module",
        ":rewrite",
        "//sdk/base:status",
        "//sdk/device:description",
        "//sdk/device:optional_features",
        "//sdk/tensor",
    ],
)
