load("//third_party:rules.bzl", "npukit_library")

package(default_visibility = ["//conformance/suites:__pkg__"])

# Cases are tables and scripts that run once, so they are compiled for build speed.
RUN_ONCE_COPTS = [
    "-O0",
    "-U_FORTIFY_SOURCE",
]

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
    srcs = ["op_case.cc"] + glob(["ops/*.cc"]),
    copts = RUN_ONCE_COPTS,
    deps = [
        ":case",
        ":random",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
        "//sdk/ir:op_set",
        "//sdk/ir:ops",
    ],
    alwayslink = True,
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

npukit_library(
    name = "abi_cases",
    copts = RUN_ONCE_COPTS,
    deps = [
        ":case",
        ":random",
        "//sdk/base:status",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "state_cases",
    copts = RUN_ONCE_COPTS,
    deps = [
        ":case",
        ":op_case",
        ":random",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "model_cases",
    copts = RUN_ONCE_COPTS,
    deps = [
        ":case",
        "//conformance/judge:row_judge",
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "model_recipes",
    copts = RUN_ONCE_COPTS,
    deps = [
        "//models/families:architecture",
        "//models/pipeline:forward_runner",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "exported_cases",
    copts = RUN_ONCE_COPTS,
    textual_hdrs = ["diffusion_archives.inc"],
    deps = [
        ":case",
        ":model_cases",
        "//models/pipeline:example_inputs",
        "//sdk/base:status",
        "//sdk/frontend:torch_export",
        "//sdk/runtime:program",
    ],
)
