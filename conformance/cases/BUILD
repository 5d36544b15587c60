load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "random",
    visibility = ["//conformance:__subpackages__"],
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "case",
    visibility = ["//:conformance_users"],
    deps = [
        "//conformance/judge:judgement",
        "//conformance/judge:op_problem",
        "//sdk/device",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "op_case",
    deps = [
        ":case",
        ":random",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

genrule(
    name = "embed_diffusion_archives",
    srcs = ["//conformance/goldens:diffusion_archives"],
    outs = ["diffusion_archives.inc"],
    cmd = r"""for file in $(SRCS); do
      echo "{\"$$(basename $$file .pt2)\","
      od -An -v -w64 -tx1 $$file | sed 's/ /\\x/g; s/.*/"&"/; $$s/$$/sv},/'
    done > $@""",
)

# Tables and scripts that run once, so they are compiled for build speed.
npukit_library(
    name = "suite",
    srcs = [
        "abi_cases.cc",
        "abi_cases.h",
        "attention_ops.cc",
        "diffusion_archives.inc",
        "exported_cases.cc",
        "image_ops.cc",
        "model_cases.cc",
        "model_cases.h",
        "pass_cases.cc",
        "state_cases.cc",
        "state_cases.h",
        "suite.cc",
        "tensor_ops.cc",
    ],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//:conformance_users"],
    deps = [
        ":case",
        ":op_case",
        ":random",
        "//conformance/judge:op_judge",
        "//conformance/judge:row_judge",
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:checksum",
        "//sdk/base:status",
        "//sdk/frontend:torch_export",
        "//sdk/ir:builder",
        "//sdk/ir:ops",
        "//sdk/package",
        "//sdk/runtime:program",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "suite_test",
    data = glob(["must_pass_v*.txt"]),
    deps = [
        ":suite",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/ir:ops",
    ],
)
