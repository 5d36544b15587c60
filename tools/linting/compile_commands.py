"""Turns Bazel's GCC command lines into ones that Clang's tools can run from the checkout."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_DROPPED_WITH_VALUE = {"-MF", "-c", "-include", "-o"}
# Warnings are left to GCC, which builds the code.
_DROPPED_PREFIXES = ("-MD", "-frandom-seed", "-fno-canonical-system-headers", "-W", "-D__")


def bazel(*arguments: str) -> str:
    """Returns Bazel's output, or exits with its errors."""
    result = subprocess.run(
        [ROOT / "tools/bazel", *arguments], cwd=ROOT, capture_output=True, text=True
    )
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


@cache
def bazel_info(key: str) -> Path:
    return Path(bazel("info", key).strip())


def _absolute(argument: str) -> str:
    if argument.startswith("external/"):
        return str(bazel_info("output_base") / argument)
    if argument.startswith("bazel-out/"):
        return str(bazel_info("execution_root") / argument)
    return argument


@dataclass(frozen=True)
class Command:
    """How one source file is compiled. Nothing in it depends on where the checkout is."""

    compiler: Path
    flags: tuple[str, ...]

    # The library headers that Bazel precompiles for this file, if any.
    prelude: Path | None = field(default=None, repr=False)

    def clang_flags(self) -> list[str]:
        prefix = self.compiler.parents[1]
        target = self.compiler.name.removesuffix("-gcc")
        return [
            f"--target={target}",
            f"--gcc-toolchain={prefix}",
            f"--sysroot={prefix / target / 'sysroot'}",
            *map(_absolute, self.flags),
        ]

    def quote_folders(self) -> list[Path]:
        """Where `#include "..."` finds the project's own headers, written or generated."""
        pairs = zip(self.flags, self.flags[1:], strict=False)
        folders = [value for flag, value in pairs if flag == "-iquote" and "external/" not in value]
        return [ROOT / _absolute(folder) for folder in folders]


def _parse(arguments: list[str]) -> Command:
    flags = []
    remaining = iter(arguments[1:])
    for argument in remaining:
        if argument in _DROPPED_WITH_VALUE:
            next(remaining)
        elif not argument.startswith(_DROPPED_PREFIXES):
            flags.append(argument)
    forced = arguments[arguments.index("-include") + 1] if "-include" in arguments else None
    prelude = bazel_info("bazel-bin") / forced if forced else None
    return Command(Path(arguments[0]), tuple(flags), prelude)


def load_commands() -> dict[Path, Command]:
    """The command of each source file in the checkout. Builds the generated headers too."""
    headers = r'filter("\.(h|inc)$", kind("generated file", //...:*))'
    bazel("build", *bazel("query", f"{headers} + kind(precompiled_header, //...)").split())
    # The stacks are tagged manual, so aquery analyses them only if they are named.
    targets = " + ".join(["//...", *bazel("query", "//conformance/stacks/...").split()])
    graph = bazel(
        "aquery", f"mnemonic(CppCompile, {targets})", "--output=jsonproto", "--noinclude_artifacts"
    )
    commands: dict[Path, Command] = {}
    for action in json.loads(graph)["actions"]:
        arguments = action["arguments"]
        source = Path(arguments[arguments.index("-c") + 1])
        if source.parts[0] not in ("bazel-out", "external"):
            commands.setdefault(source, _parse(arguments))
    return commands


def main() -> None:
    entries = [
        {
            "directory": str(ROOT),
            "file": str(source),
            "arguments": ["clang", *command.clang_flags(), "-c", str(source)],
        }
        for source, command in sorted(load_commands().items())
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(entries, indent=1) + "\n")
    print(f"compile_commands.json: {len(entries)} files")


if __name__ == "__main__":
    main()
