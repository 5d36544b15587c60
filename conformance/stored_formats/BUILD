load("//third_party:rules.bzl", "npukit_test")

npukit_test(
    name = "stored_formats_test",
    data = glob(["testdata/**"]),
    deps = [
        "//conformance/certification:result_folder",
        "//conformance/certification:signing",
        "//conformance/certification:verify",
        "//conformance/goldens:golden",
        "//conformance/reference:testing",
        "//sdk/base:atomic_file",
        "//sdk/base:file",
        "//sdk/base:testing",
        "//simulator:plugin",
    ],
)
