load("//third_party:rules.bzl", "npukit_library")

# Each registers itself when it is linked. A new architecture is one more entry: its file's name,
# and the architectures that it builds on.
ARCHITECTURES = {
    "bart": [],
    "exaone": [],
    "gemma": [],
    "gemma2": [":gemma"],
    "gemma3": [":gemma3_text"],
    "gemma3_text": [":gemma"],
    "gpt2": [],
    "llama": [],
    "llava_next": [],
    "midm": [":gpt2"],
    "mistral": [],
    "qwen": [],
    "t5": [],
    "whisper": [],
}

[
    npukit_library(
        name = name,
        deps = bases + [
            ":architecture",
            ":bart_like",
            ":config_fields",
            ":llama_like",
            ":text_encoder",
            ":vision_tower",
            "//models/layers:stack_builder",
            "//sdk/base:status",
            "//sdk/runtime:signature",
        ],
        alwayslink = True,
    )
    for name, bases in ARCHITECTURES.items()
]

npukit_library(
    name = "architectures",
    visibility = ["//:models_users"],
    deps = ARCHITECTURES.keys(),
)

npukit_library(
    name = "architecture",
    visibility = ["//:models_users"],
    deps = [
        "//models/checkpoint",
        "//models/layers:network",
        "//models/layers:spec",
        "//sdk/base:settings",
    ],
)

npukit_library(
    name = "bart_like",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        ":config_fields",
    ],
)

npukit_library(
    name = "config_fields",
    visibility = ["//:models_users"],
    deps = [":architecture"],
)

npukit_library(
    name = "llama_like",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        ":config_fields",
    ],
)

npukit_library(
    name = "text_encoder",
    visibility = ["//:models_users"],
    deps = [
        "//models/layers:network",
        "//models/layers:spec",
        "//models/layers:stack_builder",
        "//sdk/runtime:signature",
    ],
)

npukit_library(
    name = "vision_tower",
    visibility = ["//:models_users"],
    deps = [
        ":architecture",
        ":config_fields",
        "//models/layers:stack_builder",
    ],
)
