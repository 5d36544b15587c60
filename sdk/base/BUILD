load("//third_party:rules.bzl", "npukit_library", "npukit_test")

npukit_library(
    name = "status",
    visibility = ["//:sdk_users"],
)

npukit_library(
    name = "testing",
    testonly = True,
    visibility = ["//:sdk_users"],
    deps = [
        ":status",
        "@conda//:gtest",
    ],
)

npukit_library(
    name = "utf8",
    visibility = ["//:sdk_users"],
    deps = ["@conda//:utf8proc"],
)

npukit_library(
    name = "file",
    implementation_deps = ["@conda//:iconv"],
    visibility = ["//:sdk_users"],
    deps = [
        ":status",
        ":utf8",
    ],
)

npukit_test(
    name = "file_test",
    deps = [
        ":atomic_file",
        ":file",
        ":testing",
    ],
)

npukit_library(
    name = "atomic_file",
    implementation_deps = [
        ":directory",
        ":file",
    ],
    visibility = ["//:sdk_users"],
    deps = [":status"],
)

npukit_test(
    name = "atomic_file_test",
    deps = [
        ":atomic_file",
        ":file",
        ":testing",
    ],
)

npukit_library(
    name = "json",
    visibility = ["//visibility:public"],
    deps = [
        ":file",
        ":status",
        "@conda//:json",
    ],
)

npukit_test(
    name = "json_test",
    deps = [
        ":json",
        ":testing",
    ],
)

npukit_library(
    name = "settings",
    visibility = ["//:sdk_users"],
    deps = [
        ":file",
        ":json",
        ":status",
    ],
)

npukit_library(
    name = "member_names",
    visibility = ["//:sdk_users"],
    deps = [":settings"],
)

npukit_test(
    name = "settings_test",
    deps = [
        ":member_names",
        ":settings",
        ":testing",
    ],
)

npukit_library(
    name = "checksum",
    visibility = ["//:sdk_users"],
    deps = ["@conda//:xxhash"],
)

npukit_library(
    name = "directory",
    visibility = ["//:sdk_users"],
)

npukit_library(
    name = "suggestion",
    visibility = ["//:sdk_users"],
)

npukit_test(
    name = "suggestion_test",
    deps = [":suggestion"],
)

npukit_library(
    name = "markup",
    implementation_deps = ["@conda//:utf8proc"],
    visibility = ["//:sdk_users"],
)

npukit_test(
    name = "markup_test",
    deps = [":markup"],
)

npukit_library(
    name = "byte_size",
    visibility = ["//:sdk_users"],
    deps = [],
)
