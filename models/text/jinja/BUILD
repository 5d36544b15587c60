load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "value",
    deps = ["//sdk/base:json"],
)

npukit_library(
    name = "evaluation",
    deps = [
        ":value",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "printing",
    deps = [
        ":evaluation",
        ":value",
        "//models/text:unicode",
        "@conda//:utf8proc",
    ],
)

npukit_library(
    name = "operators",
    deps = [
        ":evaluation",
        ":formatting",
        ":printing",
        ":value",
        "//models/text:unicode",
    ],
)

npukit_library(
    name = "builtins",
    srcs = [
        "builtins.cc",
        "filters.cc",
        "methods.cc",
    ],
    deps = [
        ":casing",
        ":evaluation",
        ":formatting",
        ":operators",
        ":printing",
        ":value",
        "//models/text:unicode",
        "@conda//:utf8proc",
    ],
)

npukit_library(
    name = "lexer",
    deps = [
        "//models/text:unicode",
        "//sdk/base:status",
        "//sdk/base:utf8",
    ],
)

npukit_library(
    name = "parser",
    srcs = [
        "expression_parser.cc",
        "expression_parser.h",
        "parser.cc",
    ],
    visibility = ["//models/text:__pkg__"],
    deps = [
        ":lexer",
        ":value",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "interpreter",
    visibility = ["//models/text:__pkg__"],
    deps = [
        ":builtins",
        ":operators",
        ":parser",
        ":printing",
        "//models/text:unicode",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "interpreter_test",
    size = "medium",
    data = ["testdata/goldens.json"],
    deps = [
        ":interpreter",
        "//sdk/base:testing",
    ],
)

exports_files(
    ["testdata/goldens.json"],
    visibility = ["//models/text:__pkg__"],
)

npukit_library(
    name = "casing",
    deps = [
        "//models/text:unicode",
        "//sdk/base:utf8",
    ],
)

npukit_library(
    name = "formatting",
    deps = [
        ":evaluation",
        ":printing",
        ":value",
        "//models/text:unicode",
    ],
)
