load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_test")

cc_binary(
    name = "npukit",
    srcs = ["npukit_main.cc"],
    data = ["//:reference_in_lib"],
    visibility = ["//visibility:public"],
    deps = [
        "//tools/cli:certify",
        "//tools/cli:chat",
        "//tools/cli:check",
        "//tools/cli:command",
        "//tools/cli:compile",
        "//tools/cli:devices",
        "//tools/cli:estimate",
        "//tools/cli:evaluate",
        "//tools/cli:forward",
        "//tools/cli:inspect",
        "//tools/cli:replay",
        "//tools/cli:run",
        "//tools/cli:serve",
        "//tools/cli:size",
        "//tools/cli:sweep",
        "//tools/cli:tokenize",
        "//tools/cli:traffic",
        "//tools/cli:validate",
        "//tools/cli:verify",
    ],
)

cc_binary(
    name = "run",
    srcs = ["run_main.cc"],
    visibility = ["//simulator:__pkg__"],
    deps = [
        "//tools/cli:command",
        "//tools/cli:run",
    ],
)

npukit_test(
    name = "cli_test",
    size = "medium",
    data = [
        ":npukit",
        ":run",
        "//conformance/goldens:data",
        "//conformance/speech:multilingual",
        "//conformance/test_devices:libtest_devices.so",
        "//models/audio:speech",
        "//models/text:encoder_tokenizers",
        "//models/text:tiny_tokenizer",
        "//sdk/frontend:archives",
    ],
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
        "//sdk/ir:builder",
        "//sdk/package",
        "//sdk/tensor:safetensors",
    ],
)

npukit_test(
    name = "limits_test",
    size = "medium",
    data = [
        ":npukit",
        "//conformance/goldens:data",
        "//conformance/speech:multilingual",
        "//models/text:tiny_tokenizer",
    ],
    deps = [
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
        "@conda//:zlib",
    ],
)

npukit_test(
    name = "released_certificate_test",
    size = "medium",
    data = [
        ":npukit",
        "//conformance/stored_formats:complete_certificates",
    ],
    deps = [
        "//conformance/certification:certificate",
        "//conformance/certification:result_folder",
        "//conformance/suites:definition",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)
