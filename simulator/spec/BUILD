load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_library", "npukit_test")

package(default_visibility = ["//simulator:__subpackages__"])

exports_files(
    ["spec.proto"],
    visibility = ["//tools/install:__pkg__"],
)

cc_binary(
    name = "spec_generator",
    srcs = ["spec_generator.cc"],
    # A workspace that depends on npukit sets the standard for its targets, and not for tools.
    copts = ["-std=c++20"],
    deps = [
        "@conda//:abseil",
        "@conda//:protobuf",
    ],
)

genrule(
    name = "generate_spec",
    srcs = ["spec.proto"],
    outs = [
        "spec_members.inc",
        "spec_schema.inc",
    ],
    cmd = """$(location @conda//:protoc) -I$$(dirname $<) --include_imports -o $(RULEDIR)/spec.set $< &&
      $(location :spec_generator) $(RULEDIR)/spec.set $(OUTS)""",
    tools = [
        ":spec_generator",
        "@conda//:protoc",
    ],
)

npukit_library(
    name = "spec",
    textual_hdrs = ["spec_members.inc"],
)

npukit_library(
    name = "text_format",
    implementation_deps = [
        "//sdk/base:status",
        "//sdk/base:suggestion",
        "//sdk/device:numerics",
        "//sdk/device:size_limits",
        "@conda//:protobuf",
    ],
    textual_hdrs = ["spec_schema.inc"],
    visibility = ["//:simulator_users"],
    deps = [":spec"],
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
