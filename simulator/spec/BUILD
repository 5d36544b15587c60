load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(name = "spec")

npukit_library(
    name = "fields",
    visibility = ["//:simulator_users"],
    deps = [":spec"],
)

npukit_library(
    name = "text_format",
    implementation_deps = ["//sdk/base:suggestion"],
    deps = [
        ":fields",
        ":spec",
        "//sdk/base:status",
        "@conda//:protobuf",
    ],
)

filegroup(
    name = "preset_files",
    srcs = glob(["presets/*.textproto"]),
    visibility = ["//tools/install:__pkg__"],
)

genrule(
    name = "embed_presets",
    srcs = [":preset_files"],
    outs = ["presets.inc"],
    cmd = """for file in $(SRCS); do
      printf '{"%s", R"spec(' $$(basename $$file .textproto); cat $$file; echo ')spec"},'
    done > $@""",
)

npukit_library(
    name = "presets",
    implementation_deps = ["//sdk/base:suggestion"],
    textual_hdrs = ["presets.inc"],
    deps = [
        ":text_format",
        "//sdk/base:file",
        "//sdk/base:status",
    ],
)

npukit_test(
    name = "spec_test",
    deps = [
        ":presets",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
    ],
)
