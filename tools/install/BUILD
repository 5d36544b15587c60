load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:version.bzl", "VERSION")
load(":archive.bzl", "archive")

exports_files(["pack.sh"])

# The public API. tools/lint checks that these are the libraries with public visibility, and those
# whose headers say "Public API".
PUBLIC_LIBRARIES = [
    "//models/audio",
    "//models/checkpoint",
    "//models/compile",
    "//models/compile:sizing",
    "//models/hub",
    "//models/hub:progress_bar",
    "//models/image",
    "//models/image:decode",
    "//models/pipeline",
    "//models/pipeline:encoder",
    "//models/pipeline:model",
    "//models/pipeline:prompt",
    "//models/pipeline:source",
    "//models/session",
    "//models/speech:subtitles",
    "//models/speech:transcriber",
    "//models/speech:transcript",
    "//models/tasks:prediction",
    "//models/tasks:predictor",
    "//models/text:chat_template",
    "//models/text:tokenizer",
    "//sdk/base:json",
    "//sdk/compiler:options",
    "//sdk/device",
    "//sdk/device:abi",
    "//sdk/device:description",
    "//sdk/frontend:torch_export",
    "//sdk/package",
    "//sdk/runtime:cache_geometry",
    "//sdk/runtime:decoder",
    "//sdk/runtime:engine",
    "//sdk/runtime:generation_options",
    "//sdk/runtime:program",
    "//sdk/runtime:request",
    "//sdk/runtime:sequences",
    "//sdk/runtime:tokens",
    "//sdk/runtime:usage",
    "//sdk/tensor",
    "//sdk/tensor:dtype",
    "//sdk/tensor:safetensors",
    "//sdk/torch:bridge",
    "//simulator:plugin",
]

cc_binary(
    name = "libnpukit.so.0",
    linkopts = [
        "-Wl,-soname,libnpukit.so.0",
        "-Wl,--no-undefined",
        # Nothing here calls the API, so the linker must be told to keep it.
        "-Wl,--undefined-glob=_ZN*6npukit*",
    ],
    linkshared = True,
    deps = PUBLIC_LIBRARIES,
)

archive(
    name = "archive",
    binaries = {
        ":libnpukit.so.0": "lib",
        "//conformance/reference:libnpukit_reference.so": "lib",
        "//simulator:libnpukit_sim.so": "lib",
        "//tools:npukit": "bin",
    },
    files = {
        "npukit-config.cmake": "lib/cmake/npukit",
        "npukit-config-version.cmake.in": "lib/cmake/npukit",
        "npukit-device.pc.in": "lib/pkgconfig",
        "npukit.pc.in": "lib/pkgconfig",
        "//:README.md": "share/doc/npukit",
        "//:docs": "share/doc/npukit/docs",
        "//conformance/example:example_device.c": "share/npukit/examples",
        "//sdk/device:plugin.lds": "share/npukit",
        "//simulator/spec:preset_files": "share/npukit/presets",
        "//simulator/spec:spec.proto": "share/npukit",
        "//tools/examples:installed": "share/npukit/examples",
    },
    output = "npukit-%s-linux-x86_64.tar.gz" % VERSION,
    public_libraries = PUBLIC_LIBRARIES,
    version = VERSION,
)
