"""Checks that the docs list every public header, that none hides a system header, and that no two
headers define one type."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tools.linting.compile_commands import ROOT

_INDEX = Path("docs/headers.md")
_INDEX_ROW = re.compile(r"^\| `([^`]+\.h)` \|", re.MULTILINE)
_INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
_DEFINITION = re.compile(
    r"^(?:namespace (\S+)|(?:struct|class) (\w+)(?: final)?(?: : .*)?) \{", re.MULTILINE
)
_COMPILER = "bin/x86_64-conda-linux-gnu-g++"


def read(path: Path) -> str:
    """The text of a file of the checkout. Empty for a generated file."""
    return (ROOT / path).read_text() if (ROOT / path).exists() else ""


def includes(file: Path) -> list[Path]:
    return [Path(name) for name in _INCLUDE.findall(read(file))]


def is_public(header: Path) -> bool:
    """Whether the header's first comment says "Public API"."""
    first_comment = re.split(r"^#", read(header), maxsplit=1, flags=re.MULTILINE)[0]
    return "public api" in " ".join(re.findall(r"\w+", first_comment.lower()))


def _index_gaps(public: set[Path]) -> Iterator[str]:
    listed = {Path(name) for name in _INDEX_ROW.findall(read(_INDEX))}
    for header in sorted(public - listed):
        yield f"{header} is public; add a row for it to {_INDEX}"
    for header in sorted(listed - public):
        yield f"{_INDEX} lists {header}, which is not a public header"


def _installed(public: set[Path]) -> set[Path]:
    """The public headers and all that they include, which is what the archive holds."""
    found, pending = set(public), list(public)
    while pending:
        for header in includes(pending.pop()):
            if header not in found and (ROOT / header).is_file():
                found.add(header)
                pending.append(header)
    return found


def _system_folders() -> list[Path]:
    """Where the pinned compiler looks for the headers of the C and C++ libraries."""
    prefix = subprocess.check_output([ROOT / "tools/environment", "build"], text=True).strip()
    log = subprocess.run(
        [Path(prefix, _COMPILER), "-xc++", "-E", "-v", "-"],
        input="",
        capture_output=True,
        text=True,
        check=True,
        env={"LC_ALL": "C"},
    ).stderr
    listing = log.split("#include <...> search starts here:\n")[1].split("End of search list.")[0]
    return [Path(line.strip()).resolve() for line in listing.splitlines()]


def _shadows(headers: list[Path], public: set[Path]) -> Iterator[str]:
    """Finds each header that `-I FOLDER` would put in the place of one of the system's.

    FOLDER is the top of the tree, or any folder that holds an installed header, such as sdk/device.
    """
    system = _system_folders()
    for folder in sorted({Path(), *(header.parent for header in _installed(public))}):
        for name in (each.relative_to(folder) for each in headers if each.is_relative_to(folder)):
            if any((each / name).is_file() for each in system):
                yield f"{folder / name} hides the system's <{name}> under -I {folder}; rename it"


def _clashes(headers: list[Path]) -> Iterator[str]:
    """The linker would take one type's inline functions for the other's, and say nothing."""
    owners: dict[tuple[str, str], Path] = {}
    for header in headers:
        namespace = ""
        for opened, name in _DEFINITION.findall(read(header)):
            namespace = opened or namespace
            if name and (owner := owners.setdefault((namespace, name), header)) != header:
                yield f"{header} and {owner} both define {namespace}::{name}; rename one"


def check(headers: list[Path]) -> bool:
    """`headers` is every header of the checkout."""
    public = set(filter(is_public, headers))
    findings = [*_index_gaps(public), *_shadows(headers, public), *_clashes(headers)]
    for finding in findings:
        print(finding)
    return not findings
