load("//third_party:rules.bzl", "npukit_hub_test", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

filegroup(
    name = "data",
    srcs = glob(["data/**"]) + ["//models/image:samples"],
    visibility = ["//:conformance_users"],
)

filegroup(
    name = "diffusion_archives",
    srcs = glob(["data/exported/diffusion/*.pt2"]),
    visibility = ["//conformance/cases:__pkg__"],
)

npukit_library(
    name = "golden",
    testonly = True,
    data = [":data"],
    visibility = ["//conformance:__subpackages__"],
    deps = [
        "//models/pipeline",
        "//models/pipeline:model",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/tensor",
        "//sdk/tensor:layout",
        "//sdk/tensor:safetensors",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "goldens_test",
    size = "medium",
    data = ["//conformance/reference:libnpukit_reference.so"],
    deps = [
        ":golden",
        "//conformance/judge:choices",
        "//conformance/judge:row_judge",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "invariance_test",
    size = "medium",
    deps = [
        ":golden",
        "//models/blocks:attention",
        "//models/families/llama",
        "//models/pipeline:source",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/tensor:layout",
        "//sdk/tensor:safetensors",
    ],
)

# All but the first download 0.5 to 2.7 GB, so they run only when they are named.
[
    npukit_hub_test(
        name = group + "_test",
        size = "large",
        srcs = ["published_test.cc"],
        local_defines = ["NPUKIT_GOLDENS='\"%s\"'" % group],
        tags = tags,
        deps = [
            ":golden",
            "//sdk/base:testing",
            "//simulator:plugin",
        ],
    )
    for group, tags in [
        ("published", []),
        (
            "published_large",
            ["manual"],
        ),
        (
            "published_experts",
            ["manual"],
        ),
        (
            "published_image_text",
            ["manual"],
        ),
    ]
]

npukit_test(
    name = "any_resolution_test",
    size = "medium",
    deps = [
        ":golden",
        "//models/pipeline:prompt_processor",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "pipeline_test",
    deps = [
        ":golden",
        "//models/pipeline",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "exported_golden",
    testonly = True,
    deps = [
        ":golden",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/tensor",
        "//sdk/tensor:safetensors",
    ],
)

npukit_test(
    name = "exported_test",
    size = "medium",
    data = [
        "//conformance/example:libexample.so",
        "//conformance/reference:libnpukit_reference.so",
    ],
    deps = [
        ":exported_golden",
        ":golden",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/frontend:torch_export",
        "//sdk/ir:ops",
        "//sdk/ir:text",
        "//sdk/runtime:program",
    ],
)

npukit_hub_test(
    name = "published_export_test",
    deps = [
        ":exported_golden",
        ":golden",
        "//models/hub",
        "//models/image:decode",
        "//models/image:resize",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//sdk/frontend:testing",
        "//sdk/frontend:torch_export",
        "//sdk/runtime:program",
        "//sdk/tensor:layout",
        "//sdk/tensor:safetensors",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "bridge_test",
    data = ["//sdk/frontend:archives"],
    deps = [
        "//sdk/base:testing",
        "//sdk/frontend:torch_export",
        "//sdk/torch:bridge",
        "//simulator:plugin",
        "@conda//:torch",
    ],
)

npukit_fuzzer(
    name = "pt2_fuzzer",
    data = [":data"],
    deps = [
        "//models/pipeline:example_inputs",
        "//sdk/base:status",
        "//sdk/frontend:testing",
        "//sdk/frontend:torch_export",
        "//sdk/runtime:program",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "one_pass_test",
    size = "medium",
    deps = [
        ":golden",
        "//sdk/base:testing",
    ],
)

[
    test(
        name = group + "_test",
        size = size,
        srcs = ["tasks_test.cc"],
        data = [
            "//models/audio:speech",
            "//models/text:encoder_tokenizers",
        ],
        local_defines = ["NPUKIT_GOLDENS='\"%s\"'" % group],
        deps = [
            ":golden",
            "//models/tasks:predictor",
            "//models/text:unicode",
            "//sdk/base:testing",
            "//simulator:plugin",
        ],
    )
    for test, group, size in [
        (npukit_test, "tasks", "medium"),
        (npukit_hub_test, "published_tasks", "large"),
    ]
]

npukit_fuzzer(
    name = "config_fuzzer",
    data = [":data"],
    deps = [
        "//models/compile",
        "//models/families:architecture",
        "//models/families:processor",
        "//models/pipeline:source",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_fuzzer(
    name = "package_fuzzer",
    deps = [
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//models/pipeline:source",
        "//sdk/base:checksum",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/ir:text",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "session_test",
    size = "medium",
    data = [
        "//models/audio:speech",
        "//models/text:encoder_tokenizers",
        "//models/text:tiny_tokenizer",
    ],
    deps = [
        ":golden",
        "//models/session",
        "//sdk/base:testing",
        "//sdk/runtime:engine",
        "//simulator:plugin",
    ],
)

npukit_test(
    name = "arrangements_test",
    size = "medium",
    data = ["//conformance/reference:libnpukit_reference.so"],
    deps = [
        ":golden",
        "//models/pipeline:source",
        "//sdk/base:testing",
    ],
)
