load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(
    name = "thread_pool",
    copts = ["-O2"],
    visibility = ["//:simulator_users"],
    deps = ["@conda//:highway"],
)

npukit_test(
    name = "thread_pool_test",
    tags = ["threads"],
    deps = [":thread_pool"],
)

npukit_library(
    name = "weight_fetcher",
    copts = ["-O2"],
    deps = [
        "//simulator/isa:program",
        "//simulator/kernels:prefetch",
    ],
)

npukit_library(name = "zeroed_memory")

npukit_library(
    name = "functions",
    copts = ["-O2"],
    deps = [
        "//sdk/device:numerics",
        "//sdk/ir:ops",
        "//simulator/kernels:approximations",
        "//simulator/kernels:rows",
    ],
)

npukit_library(
    name = "operation",
    deps = [
        ":functions",
        "//simulator/isa:address",
        "//simulator/isa:program",
        "//simulator/kernels:prefetch",
        "//simulator/kernels:product",
        "//simulator/kernels:rows",
    ],
)

npukit_library(
    name = "narrow_units",
    copts = ["-O2"],
    deps = [
        ":operation",
        "//sdk/device:numerics",
        "//simulator/kernels:narrow_gemm",
        "//simulator/kernels:narrow_storage",
        "//simulator/kernels:product",
        "//simulator/kernels:rows",
    ],
)

npukit_library(
    name = "units",
    srcs = glob(["*_unit.cc"]),
    copts = ["-O2"],
    deps = [
        ":narrow_units",
        ":operation",
        ":thread_pool",
        "//sdk/device:numerics",
        "//simulator/isa:address",
        "//simulator/isa:patches",
        "//simulator/isa:program",
        "//simulator/kernels:gemm",
        "//simulator/kernels:prefetch",
        "//simulator/kernels:product",
        "//simulator/kernels:rows",
    ],
)

npukit_library(
    name = "executor",
    copts = ["-O2"],
    deps = [
        ":functions",
        ":narrow_units",
        ":thread_pool",
        ":units",
        ":weight_fetcher",
        ":zeroed_memory",
        "//sdk/device:numerics",
        "//simulator/isa:address",
        "//simulator/isa:program",
        "//simulator/isa:sequencer",
        "//simulator/kernels:gemm",
        "//simulator/kernels:narrow_gemm",
        "//simulator/kernels:prefetch",
    ],
)
