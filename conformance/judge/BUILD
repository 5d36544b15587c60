load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//:conformance_users"])

npukit_library(
    name = "judgement",
    deps = ["//sdk/device:size_limits"],
)

npukit_library(
    name = "op_problem",
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/ir:builder",
        "//sdk/ir:graph",
        "//sdk/ir:ops",
        "//sdk/ir:text",
        "//sdk/tensor",
        "//sdk/tensor:safetensors",
    ],
)

npukit_library(
    name = "op_judge",
    srcs = [
        "bound_terms.cc",
        "bound_terms.h",
        "bounds.cc",
        "bounds.h",
        "op_judge.cc",
        "product_bounds.cc",
        "product_bounds.h",
        "recurrence_bounds.cc",
        "recurrence_bounds.h",
    ],
    copts = ["-O2"],
    deps = [
        ":judgement",
        ":op_problem",
        ":rules",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/quant:quantized_type",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "row_judge",
    deps = [
        ":choices",
        ":interposer",
        ":judgement",
        ":rules",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "departure",
    deps = [
        ":interposer",
        ":op_judge",
        ":op_problem",
        ":row_judge",
        "//sdk/base:status",
        "//sdk/device:backend",
        "//sdk/ir:liveness",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "judge_test",
    data = [
        "//conformance/test_devices:libtest_devices.so",
    ],
    deps = [
        ":departure",
        ":op_judge",
        ":row_judge",
        "//conformance/reference:testing",
        "//sdk/base:testing",
        "//sdk/ir:text",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "conditions",
    deps = [
        ":interposer",
        ":judgement",
        ":op_problem",
        ":row_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "interposer",
    deps = [
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/device:backend",
    ],
)

npukit_library(
    name = "rules",
    deps = ["//sdk/device:numerics"],
)

npukit_library(
    name = "fusion_search",
    deps = [
        ":interposer",
        ":row_judge",
        "//sdk/base:status",
        "//sdk/ir:graph",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "choices",
    deps = [
        ":interposer",
        ":judgement",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "choices_test",
    deps = [
        ":choices",
        ":row_judge",
        "//conformance/reference:testing",
        "//sdk/base:status",
        "//sdk/base:testing",
        "//sdk/ir:text",
    ],
)
