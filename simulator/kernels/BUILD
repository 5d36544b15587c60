load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library")

package(default_visibility = ["//simulator:__subpackages__"])

# Each target compiles the kernels once more, so x86 gets SSE2, AVX2 and AVX-512 only. The kernels
# need vectors whose size is known when they are compiled, which rules out SVE.
SIMD_COPTS = HOT_COPTS + ["-DHWY_DISABLED_TARGETS='(%s)'" % "|".join([
    "HWY_SSSE3",
    "HWY_SSE4",
    "HWY_AVX3_DL",
    "HWY_AVX3_ZEN4",
    "HWY_AVX3_SPR",
    "HWY_AVX10_2",
    "HWY_ALL_SVE",
])]

npukit_library(
    name = "lanes",
    textual_hdrs = ["lanes-inl.h"],
    deps = [
        "//sdk/tensor",
        "@conda//:highway",
    ],
)

npukit_library(
    name = "rows",
    copts = SIMD_COPTS,
    deps = [
        ":lanes",
        "//sdk/ir:ops",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "product",
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "code_dots",
    copts = SIMD_COPTS,
    deps = [
        ":product",
        ":rows",
        "@conda//:highway",
    ],
)

npukit_library(
    name = "gemm",
    copts = SIMD_COPTS,
    textual_hdrs = [
        "few_rows-inl.h",
        "operands-inl.h",
    ],
    deps = [
        ":code_dots",
        ":lanes",
        ":product",
        ":rows",
    ],
)
