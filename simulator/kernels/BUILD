load("//third_party:rules.bzl", "HOT_COPTS", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

# Each target compiles the kernels once more, so x86 gets SSE2, AVX2 and AVX-512 only. The kernels
# need vectors whose size is known when they are compiled, which rules out SVE.
NEVER = [
    "HWY_SSSE3",
    "HWY_SSE4",
    "HWY_AVX3_DL",
    "HWY_AVX10_2",
    "HWY_ALL_SVE",
]

# These multiply bf16, and so serve the matrix product alone.
WITH_BF16 = [
    "HWY_AVX3_ZEN4",
    "HWY_AVX3_SPR",
]

WITHOUT = "-DHWY_DISABLED_TARGETS='(%s)'"

SIMD_COPTS = HOT_COPTS + [WITHOUT % "|".join(NEVER + WITH_BF16)]

npukit_library(name = "prefetch")

npukit_library(name = "workspace")

npukit_library(
    name = "lanes",
    textual_hdrs = ["lanes-inl.h"],
    deps = [
        "//sdk/tensor",
        "//sdk/tensor:dtype",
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
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "product",
    deps = [
        "//sdk/tensor",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "column_streams",
    deps = [
        ":prefetch",
        ":product",
    ],
)

npukit_library(
    name = "code_dots",
    copts = SIMD_COPTS,
    deps = [
        ":column_streams",
        ":lanes",
        ":prefetch",
        ":product",
        ":rows",
        ":workspace",
    ],
)

npukit_library(
    name = "gemm",
    copts = HOT_COPTS + [WITHOUT % "|".join(NEVER)],
    textual_hdrs = [
        "few_rows-inl.h",
        "operands-inl.h",
        "panels-inl.h",
        "strips-inl.h",
        "weight_strips-inl.h",
    ],
    deps = [
        ":code_dots",
        ":column_streams",
        ":lanes",
        ":prefetch",
        ":product",
        ":rows",
        ":workspace",
        "//sdk/quant:quantized_type",
    ],
)

npukit_test(
    name = "gemm_test",
    deps = [
        ":gemm",
        "//sdk/quant:quantized_type",
        "@conda//:highway",
    ],
)

# The arithmetic of a spec that has numerics. A spec without them runs none of it.

npukit_library(
    name = "rounding",
    textual_hdrs = ["rounding-inl.h"],
    deps = [
        ":lanes",
        "//sdk/device:numerics",
        "@conda//:highway",
    ],
)

npukit_library(
    name = "narrow_storage",
    copts = SIMD_COPTS,
    deps = [
        ":lanes",
        ":rounding",
        "//sdk/device:numerics",
        "//sdk/tensor:dtype",
    ],
)

npukit_library(
    name = "narrow_gemm",
    copts = SIMD_COPTS,
    deps = [
        ":gemm",
        ":lanes",
        ":product",
        ":rounding",
        ":workspace",
        "//sdk/device:numerics",
    ],
)

npukit_library(
    name = "approximations",
    copts = ["-O2"],
    deps = [
        "//sdk/device:numerics",
        "//sdk/ir:ops",
    ],
)

npukit_test(
    name = "numerics_test",
    srcs = [
        "approximations_test.cc",
        "narrow_gemm_test.cc",
        "narrow_storage_test.cc",
    ],
    deps = [
        ":approximations",
        ":narrow_gemm",
        ":narrow_storage",
        "//sdk/base:testing",
        "@conda//:highway",
    ],
)
