load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "encoder",
    visibility = ["//visibility:public"],
    deps = [
        "//models/inputs",
        "//sdk/base:status",
        "//sdk/compiler:module",
        "//sdk/device",
        "//sdk/runtime:loaded_module",
        "//sdk/runtime:sequences",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "example_inputs",
    visibility = ["//:models_users"],
    deps = [
        ":forward_runner",
        "//models/families",
        "//models/families:processor",
        "//sdk/base:status",
        "//sdk/package",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "model",
    visibility = ["//visibility:public"],
    deps = [
        ":encoder",
        ":forward_runner",
        ":generative_runner",
        ":model_runner",
        "//models/compile:sizing",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/package",
        "//sdk/runtime:decoder",
        "//sdk/runtime:request",
        "//sdk/runtime:usage",
    ],
)

npukit_library(
    name = "model_runner",
    deps = [
        ":encoder",
        "//sdk/device",
        "//sdk/runtime:decoder",
        "//sdk/runtime:request",
        "//sdk/runtime:usage",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "generative_runner",
    deps = [
        ":model_runner",
        ":teacher_forcing",
        "//models/families",
        "//models/families:processor",
        "//models/inputs",
        "//models/inputs:image_tokens",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/package",
        "//sdk/runtime:engine",
        "//sdk/runtime:loaded_module",
    ],
)

npukit_library(
    name = "forward_runner",
    visibility = ["//:models_users"],
    deps = [
        ":feeds",
        ":model_runner",
        "//models/families",
        "//models/families:architecture",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/package",
        "//sdk/runtime:program",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "lazy_model",
    visibility = ["//:models_users"],
    deps = [
        ":model",
        ":source",
        "//models/compile:sizing",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
    ],
)

npukit_library(
    name = "pipeline",
    visibility = ["//visibility:public"],
    deps = [
        ":lazy_model",
        ":model",
        ":prompt",
        ":source",
        ":text_generator",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "text_generator",
    visibility = ["//:models_users"],
    deps = [
        ":detokenizer",
        ":lazy_model",
        ":prompt",
        ":prompt_processor",
        "//models/families:architecture",
        "//sdk/base:status",
        "//sdk/runtime:generation_options",
    ],
)

npukit_library(
    name = "prompt_processor",
    visibility = ["//:models_users"],
    deps = [
        ":prompt",
        "//models/families",
        "//models/families:processor",
        "//models/image:decode",
        "//models/text:chat_template",
        "//models/text:tokenizer",
        "//sdk/base:status",
        "//sdk/tensor",
    ],
)

npukit_library(
    name = "prompt",
    visibility = ["//visibility:public"],
    deps = [
        "//sdk/base:json",
        "//sdk/runtime:request",
    ],
)

npukit_library(
    name = "source",
    implementation_deps = [
        "//sdk/frontend:torch_export",
        "//sdk/runtime:signature_check",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":adapter_base",
        ":calibration",
        "//models/checkpoint",
        "//models/compile",
        "//models/compile:sizing",
        "//models/families:architecture",
        "//models/hub",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/compiler:legalization",
        "//sdk/device",
        "//sdk/package",
        "//sdk/runtime:generation_options",
        "//sdk/runtime:loaded_module",
    ],
)

npukit_library(
    name = "detokenizer",
    visibility = ["//:models_users"],
    deps = [
        "//models/text:tokenizer",
    ],
)

npukit_library(
    name = "teacher_forcing",
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/runtime:decoder",
        "//sdk/runtime:request",
        "//sdk/runtime:sequences",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_test(
    name = "detokenizer_test",
    data = ["//models/text:tiny_tokenizer"],
    deps = [
        ":detokenizer",
        "//sdk/base:testing",
    ],
)

npukit_test(
    name = "example_inputs_test",
    deps = [
        ":example_inputs",
        "//models/compile",
        "//models/families:architecture",
        "//sdk/base:checksum",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "feeds",
    visibility = ["//:models_users"],
    deps = [
        "//models/families:encoder_only",
        "//models/inputs",
        "//sdk/base:status",
        "//sdk/runtime:signature",
        "//sdk/tensor",
        "//sdk/tensor:layout",
    ],
)

npukit_library(
    name = "calibration",
    visibility = ["//:models_users"],
    deps = [
        ":text_windows",
        "//models/checkpoint",
        "//models/compile",
        "//sdk/base:status",
        "//sdk/compiler:hessians",
        "//sdk/compiler:options",
        "//sdk/compiler:quantization",
        "//sdk/device",
        "//sdk/runtime:decoder",
        "//sdk/runtime:loaded_module",
        "//sdk/runtime:sequences",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "text_windows",
    visibility = ["//:models_users"],
    deps = [
        "//models/text:tokenizer",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "serving_package",
    visibility = ["//:models_users"],
    deps = [
        ":source",
        "//sdk/base:status",
        "//sdk/package",
        "//sdk/runtime:cache_geometry",
        "//sdk/runtime:signature",
        "//sdk/runtime:stages",
    ],
)

npukit_library(
    name = "adapter_base",
    visibility = ["//:models_users"],
    deps = [
        "//models/checkpoint:adapter_files",
        "//models/checkpoint:file_names",
        "//models/hub",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "conversation",
    visibility = ["//:models_users"],
    deps = [
        ":prompt",
        "//models/image:decode",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "conversation_test",
    deps = [
        ":conversation",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)
