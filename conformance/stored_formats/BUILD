load("//third_party:rules.bzl", "npukit_test")

filegroup(
    name = "complete_certificates",
    srcs = glob(["testdata/suite_v*.tar.gz"]),
    visibility = ["//:tools"],
)

npukit_test(
    name = "stored_formats_test",
    data = glob(["testdata/**"]),
    deps = [
        "//conformance/certification:result_folder",
        "//conformance/certification:signing",
        "//conformance/certification:verify",
        "//conformance/goldens:golden",
        "//conformance/reference:testing",
        "//conformance/suites:suite",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)
