load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//:sdk_users"])

npukit_library(
    name = "block_cache",
    deps = [],
)

npukit_library(
    name = "graph_runner",
    deps = [
        ":graph_set",
        ":top_candidates",
        "//sdk/base:status",
        "//sdk/runtime:decoder",
        "//sdk/runtime:logits",
        "//sdk/runtime:serving_graphs",
        "//sdk/runtime:signature",
        "//sdk/runtime:step_inputs",
    ],
)

npukit_library(
    name = "graph_set",
    deps = [
        ":step",
        "//sdk/base:status",
        "//sdk/package",
        "//sdk/runtime:prefill_graphs",
        "//sdk/runtime:serving_graphs",
        "//sdk/runtime:signature",
        "//sdk/runtime:signature_check",
    ],
)

npukit_library(
    name = "ngram",
    deps = [],
)

npukit_test(
    name = "ngram_test",
    deps = [":ngram"],
)

npukit_library(
    name = "policy",
    deps = [
        ":graph_set",
        ":scheduler",
        "//sdk/base:status",
        "//sdk/runtime:decoder",
    ],
)

npukit_library(
    name = "scheduler",
    deps = [
        ":block_cache",
        ":step",
        "//sdk/runtime:cache_geometry",
        "//sdk/runtime:prefill_graphs",
    ],
)

npukit_test(
    name = "scheduler_test",
    deps = [":scheduler"],
)

npukit_library(
    name = "serving_engine",
    deps = [
        ":graph_runner",
        ":ngram",
        ":policy",
        ":scheduler",
        ":token_history",
        "//sdk/base:status",
        "//sdk/runtime:decoding",
        "//sdk/runtime:logits",
        "//sdk/runtime:request",
    ],
)

npukit_library(
    name = "step",
    deps = ["//sdk/runtime:tokens"],
)

npukit_library(
    name = "token_history",
    deps = [
        "//sdk/base:checksum",
        "//sdk/base:status",
        "//sdk/runtime:tokens",
    ],
)

npukit_library(
    name = "top_candidates",
    deps = [
        "//sdk/base:status",
        "//sdk/device",
        "//sdk/ir:builder",
        "//sdk/tensor",
    ],
)
