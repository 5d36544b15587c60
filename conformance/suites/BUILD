load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")

genrule(
    name = "embed_frozen",
    srcs = glob([
        "v*/cases.txt",
        "v*/features.txt",
        "v*/models.json",
    ]),
    outs = ["frozen.inc"],
    cmd = """for folder in $$(dirname $(SRCS) | sort -u); do
      printf '{%s' $${folder##*/v}
      for file in cases.txt features.txt models.json; do
        printf ', R"suite('; cat $$folder/$$file; printf ')suite"'
      done
      echo '},'
    done > $@""",
)

npukit_library(
    name = "definition",
    implementation_deps = [
        "//conformance/cases:model_recipes",
        "//sdk/base:json",
        "//sdk/base:status",
        "//sdk/device:optional_features",
    ],
    textual_hdrs = ["frozen.inc"],
    visibility = ["//:conformance_users"],
    deps = ["//conformance/cases:catalogue"],
)

npukit_library(
    name = "suite",
    implementation_deps = [
        "//conformance/cases:model_cases",
        "//sdk/base:checksum",
        "//sdk/base:json",
        "//sdk/base:status",
    ],
    visibility = ["//:conformance_users"],
    deps = [
        ":definition",
        "//conformance/cases:case",
        "//conformance/cases:catalogue",
    ],
)

npukit_library(
    name = "pin",
    testonly = True,
    deps = [
        "//conformance/cases:case",
        "//sdk/base:checksum",
        "//sdk/base:status",
    ],
)

cc_binary(
    name = "freeze",
    testonly = True,
    srcs = ["freeze.cc"],
    deps = [
        ":definition",
        ":pin",
        ":suite",
        "//conformance/reference:testing",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "suite_test",
    deps = [
        ":suite",
        "//models/families:architecture",
        "//sdk/base:testing",
        "//sdk/device:optional_features",
        "//sdk/ir:ops",
    ],
)

npukit_test(
    name = "pin_test",
    size = "large",
    data = glob(["v*/pins.txt"]),
    deps = [
        ":pin",
        ":suite",
        "//conformance/reference:testing",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)
