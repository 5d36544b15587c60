load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party:rules.bzl", "npukit_library")
load("//tools:version.bzl", "VERSION")
load("//tools/install:archive.bzl", "archive")

npukit_library(
    name = "runtime",
    deps = [
        "//models/inputs",
        "//models/pipeline:lazy_model",
        "//sdk/base:file",
        "//sdk/base:status",
        "//sdk/runtime:sequences",
        "//sdk/runtime:signature",
        "//sdk/runtime:usage",
        "//sdk/tensor:layout",
    ],
)

# nanobind has the stable ABI only from Python 3.12, so 3.11 gets a module of its own.
_MODULES = {
    "_core.abi3.so": "@python312//:nanobind",
    "_core.cpython-311-x86_64-linux-gnu.so": "@python311//:nanobind",
}

[cc_binary(
    name = name,
    srcs = ["module.cc"],
    additional_linker_inputs = ["exports.lds"],
    copts = ["-fvisibility=hidden"],
    linkopts = ["-Wl,--version-script=$(location exports.lds)"],
    linkshared = True,
    deps = [
        nanobind,
        ":runtime",
        "//models/families:architecture",
        "//sdk/base:status",
        "//sdk/runtime:execution_hook",
        "//tools/cli:device_flags",
    ],
) for name, nanobind in _MODULES.items()]

filegroup(
    name = "sources",
    srcs = glob(["npukit/*.py"]) + [
        "npukit/_core.pyi",
        "npukit/py.typed",
    ],
)

archive(
    name = "wheel",
    binaries = {name: "lib" for name in _MODULES} | {
        "//conformance/reference:libnpukit_reference.so": "lib",
        "//simulator:libnpukit_sim.so": "lib",
        "//tools:npukit": "bin",
    },
    files = {
        ":sources": ".",
        "METADATA.in": "dist-info",
        "entry_points.txt": "dist-info",
    },
    finisher = [
        "@python312//:python",
        "pack_wheel.py",
    ],
    output = "npukit-%s-cp311-abi3-linux_x86_64.whl" % VERSION,
    # It takes a minute, and only .ci/long installs it.
    tags = ["manual"],
    version = VERSION,
)
