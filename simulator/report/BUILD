load("//third_party:rules.bzl", "npukit_library")

package(default_visibility = ["//simulator:__subpackages__"])

npukit_library(
    name = "ledger",
    deps = [
        "//sdk/device:description",
        "//simulator/isa:program",
        "//simulator/spec",
        "//simulator/timing:costs",
        "//simulator/timing:timeline",
    ],
)
