"""The conformance suite as a Bazel test. Public API."""

load("@rules_cc//cc:defs.bzl", "cc_test")

def npukit_conformance_test(
        name,
        plugin,
        precisions = ["bf16"],
        filter = "",
        challenge = "",
        settings = {},
        waivers = None,
        data = [],
        shard_count = 4,
        suite = None,
        **kwargs):
    """Runs the suite on a device plug-in, and fails if a case does.

    Each shard leaves a result folder among the test's undeclared outputs.

    Args:
      name: The test to declare.
      plugin: The device's shared library.
      precisions: The profiles to run, of fp32, bf16 and fp16.
      filter: As `npukit certify --filter`. Bazel's --test_filter overrides it.
      challenge: Mixed into the seed.
      settings: The device's own settings.
      waivers: A waiver file.
      data: Other files that the plug-in needs.
      shard_count: How many processes, or machines, share the cases.
      suite: The suite version to run. By default it is the newest.
      **kwargs: Passed to cc_test. The default timeout is the longest, since each case has its own.
    """
    reference = str(Label("//conformance:reference_plugin"))
    environment = {
        "NPUKIT_CHALLENGE": challenge.replace("$", "$$"),
        "NPUKIT_FILTER": filter,
        "NPUKIT_PLUGIN": "$(rootpath %s)" % plugin,
        "NPUKIT_PRECISIONS": ",".join(precisions),
        "NPUKIT_REFERENCE": "$(rootpath %s)" % reference,
        "NPUKIT_SETTINGS": json.encode(settings),
        "NPUKIT_SUITE": "" if suite == None else str(suite),
        "NPUKIT_WAIVERS": "$(rootpath %s)" % waivers if waivers else "",
    }
    cc_test(
        name = name,
        data = data + [plugin, reference] + ([waivers] if waivers else []),
        env = environment | kwargs.pop("env", {}),
        shard_count = shard_count,
        timeout = kwargs.pop("timeout", "eternal"),
        deps = [Label("//conformance:test_main")],
        **kwargs
    )
