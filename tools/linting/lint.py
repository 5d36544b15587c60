"""Checks the format of the code and lints it: C, C++, protobuf, Starlark and Python."""

import argparse
import subprocess
import sys
from pathlib import Path

from tools.linting import headers, layers, tidy
from tools.linting.compile_commands import ROOT

_C_FAMILY = ("*.c", "*.cc", "*.h")
_FORMATTED_BY_CLANG = (*_C_FAMILY, "*.proto")
_STARLARK = ("BUILD", "WORKSPACE", "*.BUILD", "*.bazel", "*.bzl")
_PYTHON = ("*.py", "*.pyi")

# This lists verbatim copies of released files, which are neither formatted nor linted.
_RELEASED = Path("conformance/stored_formats/released/SHA256SUMS")

type Tool = tuple[tuple[str, ...], list[str]]

_FORMATTERS: list[Tool] = [
    (_FORMATTED_BY_CLANG, ["clang-format", "-i"]),
    (_STARLARK, ["buildifier"]),
    (_PYTHON, ["ruff", "check", "--quiet", "--select=I", "--fix"]),
    (_PYTHON, ["ruff", "format", "--quiet"]),
]
_CHECKERS: list[Tool] = [
    (_FORMATTED_BY_CLANG, ["clang-format", "--dry-run", "--Werror"]),
    (_STARLARK, ["buildifier", "-mode=check", "-lint=warn"]),
    (_PYTHON, ["ruff", "format", "--quiet", "--check"]),
    (_PYTHON, ["ruff", "check", "--quiet"]),
    (_PYTHON, ["mypy", "--no-error-summary"]),
]


def list_files(paths: list[Path]) -> list[Path]:
    """Our files under `paths` that Git tracks or would track, relative to the checkout."""
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths],
        cwd=ROOT,
        text=True,
    )
    files = {Path(name) for name in listing.split("\0") if (ROOT / name).is_file()}
    sums = (ROOT / _RELEASED).read_text().splitlines()
    return sorted(files - {_RELEASED.parent / line.split()[1] for line in sums})


def matching(files: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    return [file for file in files if any(file.match(pattern) for pattern in patterns)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format the files; do not lint them")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: everything")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not a file or folder of this checkout")
    files = list_files([path.resolve() for path in options.paths])

    failed = []
    for patterns, (program, *flags) in _FORMATTERS if options.fix else _CHECKERS:
        chosen = matching(files, patterns)
        if program == "mypy":
            chosen = [file for file in chosen if not file.stem.endswith(("_test", "conftest"))]
        executable = tidy.ENVIRONMENT / "bin" / program
        if chosen and subprocess.call([executable, *flags, *chosen], cwd=ROOT) != 0:
            failed.append(program)
    if not options.fix and not layers.check():
        failed.append("the check of layers")
    if not options.fix and not headers.check(matching(list_files([]), ("*.h",))):
        failed.append("the check of public headers")
    code = matching(files, _C_FAMILY)
    if code and not options.fix and not tidy.check(code):
        failed.append("clang-tidy")
    if failed:
        print(f"lint: findings from {', '.join(dict.fromkeys(failed))}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
