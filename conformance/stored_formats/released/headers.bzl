"""The public headers of release 0.1.0, and the test that programs can still include each."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//third_party:rules.bzl", "TEST_COPTS")

# Each header's path, with its Bazel target and the public headers that it brought in. Those that
# came in through one of these are left out, since that header's own entry covers them.
_HEADERS = {
    "models/audio/audio.h": ("//models/audio", []),
    "models/checkpoint/checkpoint.h": ("//models/checkpoint", ["sdk/base/json.h", "sdk/tensor/tensor.h"]),
    "models/compile/compile.h": ("//models/compile", ["models/checkpoint/checkpoint.h", "models/compile/sizing.h", "sdk/package/package.h"]),
    "models/compile/sizing.h": ("//models/compile:sizing", []),
    "models/hub/hub.h": ("//models/hub", []),
    "models/hub/progress_bar.h": ("//models/hub:progress_bar", ["models/hub/hub.h"]),
    "models/image/decode.h": ("//models/image:decode", ["models/image/image.h"]),
    "models/image/image.h": ("//models/image", []),
    "models/pipeline/encoder.h": ("//models/pipeline:encoder", ["sdk/runtime/sequences.h"]),
    "models/pipeline/model.h": ("//models/pipeline:model", ["models/compile/sizing.h", "models/pipeline/encoder.h", "sdk/runtime/request.h", "sdk/runtime/usage.h"]),
    "models/pipeline/pipeline.h": ("//models/pipeline", ["models/pipeline/model.h", "models/pipeline/prompt.h", "models/pipeline/source.h"]),
    "models/pipeline/prompt.h": ("//models/pipeline:prompt", ["sdk/base/json.h"]),
    "models/pipeline/source.h": ("//models/pipeline:source", ["models/checkpoint/checkpoint.h", "models/compile/sizing.h", "models/hub/hub.h", "sdk/device/device.h", "sdk/package/package.h", "sdk/runtime/generation_options.h"]),
    "models/speech/subtitles.h": ("//models/speech:subtitles", ["models/speech/transcript.h"]),
    "models/speech/transcriber.h": ("//models/speech:transcriber", ["models/pipeline/pipeline.h", "models/speech/transcript.h"]),
    "models/speech/transcript.h": ("//models/speech:transcript", ["sdk/runtime/request.h", "sdk/runtime/usage.h"]),
    "models/tasks/prediction.h": ("//models/tasks:prediction", ["sdk/tensor/tensor.h"]),
    "models/tasks/predictor.h": ("//models/tasks:predictor", ["models/pipeline/pipeline.h", "models/tasks/prediction.h"]),
    "models/text/chat_template.h": ("//models/text:chat_template", ["sdk/base/json.h"]),
    "models/text/tokenizer.h": ("//models/text:tokenizer", []),
    "sdk/base/json.h": ("//sdk/base:json", []),
    "sdk/compiler/options.h": ("//sdk/compiler:options", ["sdk/base/json.h"]),
    "sdk/device/description.h": ("//sdk/device:description", []),
    "sdk/device/device.h": ("//sdk/device", ["sdk/device/description.h", "sdk/device/npukit_device.h", "sdk/tensor/tensor.h"]),
    "sdk/device/npukit_device.h": ("//sdk/device:abi", []),
    "sdk/frontend/torch_export.h": ("//sdk/frontend:torch_export", ["sdk/package/package.h"]),
    "sdk/package/package.h": ("//sdk/package", ["sdk/compiler/options.h", "sdk/tensor/tensor.h"]),
    "sdk/runtime/cache_geometry.h": ("//sdk/runtime:cache_geometry", []),
    "sdk/runtime/decoder.h": ("//sdk/runtime:decoder", ["sdk/device/device.h", "sdk/package/package.h", "sdk/runtime/cache_geometry.h", "sdk/runtime/tokens.h"]),
    "sdk/runtime/engine.h": ("//sdk/runtime:engine", ["sdk/runtime/request.h", "sdk/runtime/usage.h"]),
    "sdk/runtime/generation_options.h": ("//sdk/runtime:generation_options", ["sdk/base/json.h"]),
    "sdk/runtime/program.h": ("//sdk/runtime:program", ["sdk/device/device.h", "sdk/package/package.h"]),
    "sdk/runtime/request.h": ("//sdk/runtime:request", ["sdk/runtime/generation_options.h", "sdk/runtime/sequences.h"]),
    "sdk/runtime/sequences.h": ("//sdk/runtime:sequences", ["sdk/runtime/decoder.h"]),
    "sdk/runtime/tokens.h": ("//sdk/runtime:tokens", ["sdk/tensor/tensor.h"]),
    "sdk/runtime/usage.h": ("//sdk/runtime:usage", ["sdk/device/device.h"]),
    "sdk/tensor/dtype.h": ("//sdk/tensor:dtype", []),
    "sdk/tensor/safetensors.h": ("//sdk/tensor:safetensors", ["sdk/tensor/tensor.h"]),
    "sdk/tensor/tensor.h": ("//sdk/tensor", ["sdk/tensor/dtype.h"]),
    "sdk/torch/bridge.h": ("//sdk/torch:bridge", ["sdk/runtime/program.h"]),
    "simulator/plugin.h": ("//simulator:plugin", ["sdk/device/device.h"]),
}

def _source(header, included):
    lines = ['#include "%s"' % header]
    for other in included:
        guard = "NPUKIT_%s_" % other.upper().replace("/", "_").replace(".", "_")
        lines += ["#ifndef " + guard, "#error %s no longer includes %s" % (header, other), "#endif"]
    return "\n".join(lines)

def _write(name, text):
    native.genrule(
        name = name + "_source",
        testonly = True,
        outs = [name + ".cc"],
        cmd = "cat >$@ <<'END'\n%s\nEND" % text,
    )

def released_headers_test(name):
    """A test that fails to build unless each released header compiles alone, through its target.

    It does not use npukit_library, whose precompiled header would hide a missing #include.

    Args:
      name: The test to declare.
    """
    libraries = []
    for header, (target, included) in _HEADERS.items():
        library = header.removesuffix(".h").replace("/", "_")
        _write(library, _source(header, included))
        cc_library(
            name = library,
            testonly = True,
            srcs = [library + ".cc"],
            copts = TEST_COPTS,
            # A program that uses the bridge brings its own libtorch.
            deps = [target] + (["@conda//:torch"] if header == "sdk/torch/bridge.h" else []),
        )
        libraries.append(library)
    _write(name, "int main() {}")
    cc_test(name = name, size = "small", srcs = [name + ".cc"], deps = libraries)
