load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//conformance:__subpackages__"])

# Cases are tables and scripts that run once, so they are compiled for build speed.
RUN_ONCE_COPTS = [
    "-O0",
    "-U_FORTIFY_SOURCE",
]

npukit_library(
    name = "random",
    deps = ["//sdk/tensor"],
)

npukit_library(
    name = "case",
    visibility = ["//:conformance_users"],
    deps = [
        "//conformance/judge:conditions",
        "//conformance/judge:judgement",
        "//conformance/judge:op_problem",
        "//conformance/judge:rules",
        "//sdk/device",
        "//sdk/device:size_limits",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "op_case",
    srcs = ["op_case.cc"] + glob(["ops/*.cc"]),
    copts = RUN_ONCE_COPTS,
    deps = [
        ":case",
        ":op_recipe",
        ":op_space",
        ":plan",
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
        ":expectations",
        ":random",
        "//conformance/judge:op_judge",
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
        "//conformance/judge:choices",
        "//conformance/judge:row_judge",
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
        "//sdk/package",
        "//sdk/runtime:signature",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "model_recipes",
    copts = RUN_ONCE_COPTS,
    deps = [
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:forward_runner",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/ir:op_set",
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

npukit_library(
    name = "buffer_cases",
    deps = [
        ":case",
        ":expectations",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "catalogue",
    deps = [
        ":abi_cases",
        ":buffer_cases",
        ":case",
        ":chip_cases",
        ":derived_cases",
        ":exported_cases",
        ":graph_cases",
        ":op_case",
        ":optional_abi_cases",
        ":reuse_cases",
        ":size_cases",
        ":soak_cases",
        ":state_cases",
    ],
)

npukit_library(
    name = "derived_cases",
    deps = [
        ":case",
        ":op_case",
        ":op_space",
        ":plan",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "expectations",
    deps = [
        ":random",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/device:size_limits",
    ],
)

npukit_library(
    name = "graph_cases",
    deps = [
        ":case",
        ":model_cases",
        ":op_recipe",
        "//conformance/judge:row_judge",
        "//sdk/base:status",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "growth_watch",
    deps = [
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/device",
    ],
)

npukit_library(
    name = "op_recipe",
    deps = [
        ":case",
        ":random",
        "//conformance/judge:op_judge",
        "//sdk/ir:op_set",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "op_space",
    deps = [
        ":op_recipe",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "optional_abi_cases",
    deps = [
        ":case",
        ":expectations",
        ":shift_program",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "plan",
    deps = [
        ":expectations",
        ":op_recipe",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "shift_program",
    deps = [
        ":case",
        ":expectations",
        "//sdk/base:status",
        "//sdk/ir:builder",
    ],
)

npukit_library(
    name = "size_cases",
    deps = [
        ":case",
        ":op_case",
        ":op_space",
        ":plan",
        ":spread",
    ],
)

npukit_library(
    name = "soak_cases",
    deps = [
        ":case",
        ":expectations",
        ":growth_watch",
        ":op_case",
        ":shift_program",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "spread",
    deps = [
        ":op_recipe",
        ":plan",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "checkpoint_case",
    visibility = ["//:conformance_users"],
    deps = [
        ":case",
        ":model_cases",
        "//conformance/judge:row_judge",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//models/pipeline:source",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "derived_cases_test",
    deps = [
        ":derived_cases",
        ":op_case",
        ":plan",
        ":size_cases",
        "//sdk/base:testing",
        "//sdk/ir:ops",
    ],
)

npukit_library(
    name = "chip_cases",
    visibility = ["//:conformance_users"],
    deps = [
        ":case",
        ":op_space",
        "//conformance/judge:op_judge",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "reuse_cases",
    visibility = ["//:conformance_users"],
    deps = [
        ":case",
        ":expectations",
        ":op_recipe",
        ":shift_program",
        "//sdk/base:status",
    ],
)
