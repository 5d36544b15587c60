"""Builds fuzzers."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("//third_party:rules.bzl", "npukit_library")

def npukit_fuzzer(name, deps = [], data = [], size = "medium"):
    """Declares the quick test NAME_test, and the binary NAME for tools/fuzz.

    Args:
      name: Ends in `_fuzzer`. NAME.cc defines what tools/dev/fuzzing/fuzzer.h declares.
      deps: The code under test.
      data: The files that the seeds come from.
      size: Of the test.
    """
    npukit_library(
        name = name + "_target",
        testonly = True,
        srcs = [name + ".cc"],
        data = data,
        deps = deps + [Label("//tools/dev/fuzzing:folder"), Label("//tools/dev/fuzzing:fuzzer")],
        alwayslink = True,
    )
    cc_test(
        name = name + "_test",
        size = size,
        deps = [name + "_target", Label("//tools/dev/fuzzing:quick_run")],
    )
    cc_binary(
        name = name,
        testonly = True,
        tags = ["manual"],
        deps = [name + "_target", Label("//tools/dev/fuzzing:long_run"), "@libfuzzer"],
    )
