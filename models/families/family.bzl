"""The rule of a family's folder."""

load("//third_party:rules.bzl", "npukit_library")

def npukit_family(name, srcs = None, hdrs = None, deps = []):
    """A library that registers a family's architectures when it is linked.

    Args:
      name: The name of the folder.
      srcs: By default, every source file of the folder but its tests.
      hdrs: By default, every header of the folder.
      deps: What it includes, besides architecture.h and config_fields.h.
    """
    npukit_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc"]) if srcs == None else srcs,
        hdrs = native.glob(["*.h"], allow_empty = True) if hdrs == None else hdrs,
        visibility = [Label("//:models_users")],
        deps = deps + [
            Label("//models/families:architecture"),
            Label("//models/families:config_fields"),
        ],
        alwayslink = True,
    )
