"""ONNX Runtime, from an environment that is installed when a target first needs it."""

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "onnxruntime",
    hdrs = glob(["include/*.h"]),
    includes = ["include"],
    linkopts = [
        "{prefix}/lib/libonnxruntime.so",
        "-Wl,-rpath,{prefix}/lib",
    ],
    visibility = ["//visibility:public"],
)
"""

def _onnxruntime_repository(ctx):
    ctx.watch(Label("//third_party:environments/onnxruntime.yml"))
    result = ctx.execute([ctx.path(Label("//tools:environment")), "onnxruntime"])
    if result.return_code != 0:
        fail(result.stderr)
    prefix = result.stdout.strip()
    ctx.symlink(prefix + "/include/onnxruntime/core/session", "include")
    ctx.file("BUILD", _BUILD.format(prefix = prefix))

onnxruntime_repository = repository_rule(implementation = _onnxruntime_repository)
