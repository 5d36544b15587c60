load("//third_party:rules.bzl", "npukit_library")
load("//tools:version.bzl", "VERSION")

npukit_library(
    name = "command",
    # The parser runs once, and its header is slow to optimize.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    implementation_deps = ["//sdk/base:suggestion"],
    local_defines = ["NPUKIT_VERSION='\"%s\"'" % VERSION],
    visibility = ["//:tools"],
    deps = [
        "//sdk/base:json",
        "//sdk/base:status",
        "@conda//:cli11",
    ],
)

npukit_library(
    name = "run",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":generation_flags",
        ":model_flags",
        ":prediction_report",
        ":prompt_flags",
        ":report_flags",
        ":speech_flags",
        ":usage_report",
        "//models/compile",
        "//models/families:architecture",
        "//models/pipeline",
        "//models/pipeline:example_inputs",
        "//models/speech:transcriber",
        "//models/tasks:predictor",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "compile",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "evaluate",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        "//models/hub:progress_bar",
        "//models/pipeline:model",
        "//models/pipeline:text_windows",
        "//sdk/base:status",
        "//sdk/runtime:sequences",
        "//sdk/runtime:signature",
        "//tools/analysis:text_scores",
    ],
    alwayslink = True,
)

npukit_library(
    name = "forward",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        "//models/pipeline:model",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
    alwayslink = True,
)

npukit_library(
    name = "tokenize",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":prompt_flags",
        "//models/hub",
        "//models/hub:progress_bar",
        "//models/pipeline:adapter_base",
        "//models/pipeline:prompt_processor",
        "//models/text:tokenizer",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "inspect",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        "//models/pipeline:model",
        "//sdk/base:status",
        "//sdk/ir:ops",
        "//sdk/ir:text",
    ],
    alwayslink = True,
)

npukit_library(
    name = "devices",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":device_flags",
        "//sdk/base:status",
        "//simulator:plugin",
    ],
    alwayslink = True,
)

npukit_library(
    name = "estimate",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":report_flags",
        ":usage_report",
        ":workload_flags",
        "//sdk/base:status",
        "//sdk/runtime:execution_hook",
        "//tools/analysis:expert_report",
    ],
    alwayslink = True,
)

npukit_library(
    name = "sweep",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":output_files",
        ":workload_flags",
        "//sdk/base:atomic_file",
        "//sdk/base:status",
        "//tools/analysis:sweep",
    ],
    alwayslink = True,
)

npukit_library(
    name = "validate",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":device_flags",
        "//sdk/base:status",
        "//tools/analysis:validation",
    ],
    alwayslink = True,
)

npukit_library(
    name = "report_flags",
    deps = [
        ":command",
        "//sdk/base:atomic_file",
        "//sdk/base:status",
        "//sdk/device",
        "//simulator/report:html_page",
    ],
)

npukit_library(
    name = "workload_flags",
    deps = [
        ":command",
        ":model_flags",
        "//sdk/base:status",
        "//tools/analysis:estimate",
        "//tools/analysis:graph_file",
        "//tools/analysis:sweep",
    ],
)

npukit_library(
    name = "device_flags",
    implementation_deps = ["//sdk/base:suggestion"],
    visibility = ["//tools/python:__pkg__"],
    deps = [
        ":command",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/device",
        "//simulator:plugin",
    ],
)

npukit_library(
    name = "generation_flags",
    deps = [
        ":command",
        "//sdk/base:status",
        "//sdk/runtime:generation_options",
    ],
)

npukit_library(
    name = "model_flags",
    deps = [
        ":command",
        ":device_flags",
        "//models/hub:progress_bar",
        "//models/pipeline:source",
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
        "//sdk/compiler:options",
    ],
)

npukit_library(
    name = "prompt_flags",
    deps = [
        ":command",
        "//models/pipeline:conversation",
        "//models/pipeline:prompt",
        "//models/tasks:prediction",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "speech_flags",
    deps = [
        ":command",
        ":prompt_flags",
        ":usage_report",
        "//models/speech:subtitles",
        "//models/speech:transcript",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "usage_report",
    deps = [
        "//sdk/base:json",
        "//sdk/runtime:usage",
    ],
)

npukit_library(
    name = "certify",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":device_flags",
        ":verdict",
        "//conformance/certification:certify",
        "//conformance/certification:diagnosis",
        "//conformance/certification:reports",
        "//conformance/certification:reproducer",
        "//conformance/certification:result_folder",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "verify",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":device_flags",
        ":verdict",
        "//conformance/certification:reports",
        "//conformance/certification:signing",
        "//conformance/certification:verify",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "check",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        ":verdict",
        "//conformance/cases:checkpoint_case",
        "//conformance/certification:diagnosis",
        "//conformance/judge:row_judge",
        "//models/pipeline:example_inputs",
        "//models/pipeline:model",
        "//sdk/base:status",
        "//sdk/tensor:safetensors",
    ],
    alwayslink = True,
)

npukit_library(
    name = "replay",
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":device_flags",
        ":verdict",
        "//conformance/certification:diagnosis",
        "//conformance/certification:reproducer",
        "//sdk/base:status",
        "//sdk/ir:ops",
    ],
    alwayslink = True,
)

npukit_library(
    name = "verdict",
    deps = [
        ":command",
        "//conformance/certification:checkpoints",
        "//conformance/certification:reports",
        "//conformance/certification:results",
        "//models/hub:progress_bar",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "prediction_report",
    deps = [
        "//models/tasks:prediction",
        "//models/tasks:sentence_embedding",
        "//models/text:unicode",
        "//sdk/base:json",
    ],
)

npukit_library(
    name = "output_files",
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "serving_flags",
    deps = [
        ":command",
        "//models/hub:progress_bar",
        "//models/pipeline:source",
        "//sdk/base:status",
        "//sdk/serving:policy",
    ],
)

npukit_library(
    name = "traffic_flags",
    deps = [
        ":command",
        ":model_flags",
        ":serving_flags",
        "//sdk/base:status",
        "//tools/analysis:estimate",
        "//tools/analysis/traffic:design",
        "//tools/analysis/traffic:simulation",
        "//tools/analysis/traffic:trace",
    ],
)

npukit_library(
    name = "traffic",
    hdrs = [],
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":output_files",
        ":traffic_flags",
        "//sdk/base:status",
        "//tools/analysis/traffic:design",
        "//tools/analysis/traffic:metrics",
        "//tools/analysis/traffic:report",
    ],
    alwayslink = True,
)

npukit_library(
    name = "size",
    hdrs = [],
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":output_files",
        ":traffic_flags",
        "//sdk/base:status",
        "//simulator/report:scatter_plot",
        "//tools/analysis/traffic:search",
    ],
    alwayslink = True,
)

npukit_library(
    name = "chat",
    hdrs = [],
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":generation_flags",
        ":model_flags",
        ":usage_report",
        "//models/pipeline",
        "//sdk/base:status",
    ],
    alwayslink = True,
)

npukit_library(
    name = "serve",
    hdrs = [],
    visibility = ["//:tools"],
    deps = [
        ":command",
        ":model_flags",
        ":serving_flags",
        "//models/speech:transcriber",
        "//models/tasks:predictor",
        "//sdk/base:status",
        "//tools/server:embedding_service",
        "//tools/server:http_server",
        "//tools/server:service",
        "//tools/server:speech_service",
        "//tools/server:text_service",
    ],
    alwayslink = True,
)
