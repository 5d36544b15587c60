load("//third_party:rules.bzl", "npukit_hub_test", "npukit_library", "npukit_test")
load("//tools/dev/fuzzing:defs.bzl", "npukit_fuzzer")

npukit_library(
    name = "unicode",
    visibility = ["//:models_users"],
    deps = [
        "//sdk/base:status",
        "//sdk/base:utf8",
        "@conda//:utf8proc",
    ],
)

npukit_library(
    name = "byte_alphabet",
    deps = [
        ":unicode",
        "//sdk/base:utf8",
    ],
)

npukit_library(
    name = "trie",
)

npukit_library(
    name = "pattern",
    visibility = ["//models:__subpackages__"],
    deps = [
        ":unicode",
        "//sdk/base:settings",
        "//sdk/base:status",
        "@conda//:pcre2",
    ],
)

npukit_library(
    name = "steps",
    deps = [
        ":unicode",
        "//sdk/base:json",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "charsmap",
    deps = [
        ":unicode",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "normalizer",
    deps = [
        ":charsmap",
        ":offsets",
        ":pattern",
        ":steps",
        ":unicode",
        "//sdk/base:json",
        "//sdk/base:status",
        "@conda//:utf8proc",
    ],
)

npukit_library(
    name = "pre_tokenizer",
    deps = [
        ":byte_alphabet",
        ":offsets",
        ":pattern",
        ":steps",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "vocabulary",
    deps = [
        ":byte_alphabet",
        ":unicode",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "subword_model",
    srcs = [
        "bpe.cc",
        "unigram.cc",
        "word_piece.cc",
    ],
    deps = [
        ":trie",
        ":unicode",
        ":vocabulary",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "post_processor",
    deps = [
        ":steps",
        ":vocabulary",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "decoder",
    deps = [
        ":byte_alphabet",
        ":steps",
        ":unicode",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "tokenizer_config",
    deps = [
        "//sdk/base:file",
        "//sdk/base:settings",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "added_tokens",
    deps = [
        ":normalizer",
        ":offsets",
        ":tokenizer_config",
        ":trie",
        ":unicode",
        ":vocabulary",
        "//sdk/base:status",
        "@conda//:utf8proc",
    ],
)

npukit_library(
    name = "sentence_piece",
    deps = [
        ":subword_model",
        ":tokenizer_config",
        "//sdk/base:file",
        "//sdk/base:status",
        "@conda//:protobuf",
        "@conda//:sentencepiece",
    ],
)

npukit_library(
    name = "tokenizer_spec",
    deps = [
        ":sentence_piece",
        ":subword_model",
        ":tokenizer_config",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_library(
    name = "tokenizer",
    visibility = ["//visibility:public"],
    deps = [
        ":added_tokens",
        ":decoder",
        ":offsets",
        ":post_processor",
        ":pre_tokenizer",
        ":tokenizer_spec",
        ":unicode",
        "//sdk/base:status",
    ],
)

# A byte-level tokenizer with a chat template, for the tests of other packages. Its folder is
# models/text/testdata/tiny. It has 320 tokens, of which <|endoftext|>, the EOS, is 0.
filegroup(
    name = "tiny_tokenizer",
    srcs = glob(["testdata/tiny/*"]),
    visibility = ["//:models_users"],
)

npukit_library(
    name = "goldens",
    testonly = True,
    data = [
        "testdata/chats/goldens.json",
        "testdata/strings.json",
    ],
    deps = [
        ":chat_template",
        ":tokenizer",
        "//sdk/base:json",
        "//sdk/base:testing",
        "@conda//:zlib",
    ],
)

npukit_test(
    name = "tokenizer_test",
    data = glob(["testdata/**"]),
    tags = ["threads"],
    deps = [
        ":goldens",
        ":tokenizer",
        ":unicode",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "chat_template",
    visibility = ["//visibility:public"],
    deps = [
        ":tokenizer_config",
        "//models/text/jinja:interpreter",
        "//models/text/jinja:parser",
        "//sdk/base:file",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "chat_template_test",
    data = glob(["testdata/chats/*"]) + [":tiny_tokenizer"],
    deps = [
        ":chat_template",
        ":goldens",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)

npukit_hub_test(
    name = "published_test",
    data = ["testdata/published.json"],
    deps = [
        ":goldens",
        "//models/hub",
        "//sdk/base:testing",
    ],
)

npukit_library(
    name = "offsets",
    deps = [
        ":byte_alphabet",
        ":unicode",
    ],
)

npukit_library(
    name = "ctc_decoder",
    visibility = ["//:models_users"],
    deps = [
        ":decoder",
        ":tokenizer_config",
        ":unicode",
        ":vocabulary",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

# Those that the tiny encoders of conformance/goldens are sized for.
filegroup(
    name = "encoder_tokenizers",
    srcs = glob([
        "testdata/*bert*/*",
        "testdata/clip*/*",
    ]),
    visibility = ["//:models_users"],
)

npukit_fuzzer(
    name = "tokenizer_fuzzer",
    data = glob(["testdata/*/*"]),
    deps = [
        ":tokenizer",
        ":unicode",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)

npukit_fuzzer(
    name = "chat_template_fuzzer",
    data = glob(["testdata/chats/*"]) + ["//models/text/jinja:testdata/goldens.json"],
    deps = [
        ":chat_template",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
)
