"""Checks what Bazel's visibility alone cannot: the layers, includes, and the public API.

Visibility says nothing of a public target's users, nor of a header that is reached through another
library.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.linting.compile_commands import bazel
from tools.linting.headers import includes, is_public

# What the code of each layer may use, besides itself. Tests may also use tools/dev, and run on
# the simulator.
_BENEATH = {
    "sdk": set(),
    "simulator": {"sdk"},
    "models": {"sdk"},
    "conformance": {"sdk", "models"},
    "tools": {"sdk", "simulator", "models", "conformance"},
}
_SIMULATOR = {"//simulator:plugin", "//simulator:libnpukit_sim.so"}
_TEST_SUPPORT = "//tools/dev/"
_INSTALLED = "//tools/install:libnpukit.so.0"
# Visible to all only because --config=asan links it into every program.
_NOT_API = {"//tools/dev/fuzzing:sanitizer_hooks"}


@dataclass(frozen=True)
class Target:
    label: str
    kind: str
    sources: list[Path]
    headers: list[Path]
    deps: list[str]
    public: bool
    testonly: bool


def _layer(label: str) -> str:
    return re.split("[/:]", label.removeprefix("//"))[0]


def _paths(labels: list[str]) -> list[Path]:
    return [Path(label.removeprefix("//").replace(":", "/")) for label in labels]


def load_targets() -> dict[str, Target]:
    targets = {}
    listing = bazel("query", 'kind("cc_.* rule", //...)', "--output=streamed_jsonproto")
    for line in listing.splitlines():
        rule = json.loads(line)["rule"]
        attributes = {attribute["name"]: attribute for attribute in rule["attribute"]}
        lists = {name: each.get("stringListValue", []) for name, each in attributes.items()}
        targets[rule["name"]] = Target(
            label=rule["name"],
            kind=rule["ruleClass"],
            sources=_paths(lists.get("srcs", [])),
            headers=_paths(lists.get("hdrs", []) + lists.get("textual_hdrs", [])),
            deps=lists["deps"] + lists.get("implementation_deps", []),
            public="//visibility:public" in lists["visibility"],
            testonly=attributes["testonly"].get("booleanValue", False),
        )
    return targets


def _crossings(target: Target) -> Iterator[str]:
    own = _layer(target.label)
    for dep in target.deps:
        other = _layer(dep)
        if other not in _BENEATH or other == own or other in _BENEATH[own]:
            continue
        if target.testonly and dep.startswith(_TEST_SUPPORT):
            continue
        if not (own == "conformance" and target.testonly and dep in _SIMULATOR):
            yield f"{target.label} depends on {dep}, which {own}/ may not use"


def missing_deps(target: Target, targets: dict[str, Target]) -> dict[str, Path]:
    """Each library that `target` lacks, with a file that includes one of its headers."""
    own = target.sources + target.headers
    declared = {*own, *(h for dep in target.deps if dep in targets for h in targets[dep].headers)}
    owners = {header: each.label for each in targets.values() for header in each.headers}
    return {
        owners[header]: file
        for file in own
        for header in includes(file)
        # The compiler looks beside the file first, where a released program has its own header.
        if header in owners and header not in declared and file.parent / header not in own
    }


def _disagreements(target: Target, installed: list[str]) -> Iterator[str]:
    if _layer(target.label) not in _BENEATH or not target.headers or target.label in _NOT_API:
        return
    for header in target.headers:
        if is_public(header) != target.public:
            says = 'does not say "Public API"' if target.public else 'says "Public API"'
            yield f"{header} {says}, and {target.label} is {'' if target.public else 'not '}public"
    if target.public != (target.label in installed):
        change = "add it to" if target.public else "remove it from"
        yield f"{target.label}: {change} PUBLIC_LIBRARIES in tools/install/BUILD"


def check() -> bool:
    targets = load_targets()
    findings: list[str] = []
    for target in targets.values():
        findings += _crossings(target)
        findings += _disagreements(target, targets[_INSTALLED].deps)
        for dep, file in missing_deps(target, targets).items():
            findings.append(f"{file} includes a header of {dep}; add it to {target.label}")
    for finding in findings:
        print(finding)
    return not findings
