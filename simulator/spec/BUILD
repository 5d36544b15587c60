load("//third_party:rules.bzl", "npukit_library")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(name = "spec")

npukit_library(
    name = "fields",
    deps = [":spec"],
)

npukit_library(
    name = "text_format",
    deps = [
        ":fields",
        ":spec",
        "//sdk/base:status",
        "@conda//:protobuf",
    ],
)

genrule(
    name = "embed_presets",
    srcs = glob(["presets/*.textproto"]),
    outs = ["presets.inc"],
    cmd = """for file in $(SRCS); do
      printf '{"%s", R"spec(' $$(basename $$file .textproto); cat $$file; echo ')spec"},'
    done > $@""",
)

npukit_library(
    name = "presets",
    textual_hdrs = ["presets.inc"],
    deps = [
        ":text_format",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)
