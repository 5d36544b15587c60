"""Commands of the `npukit` program as functions that return its JSON.

A keyword is a flag: `tensor_parallel=8` is `--tensor-parallel 8`, and True is a switch.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_PROGRAM = Path(__file__).parent / "bin/npukit"
_ERROR = "npukit: "
_BAD_INPUT = 2

Model = str | os.PathLike[str]


def main() -> None:
    os.execv(_PROGRAM, ["npukit", *sys.argv[1:]])


def _spell(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple | range) else str(value)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + ("device_option" if name == "device_options" else name).replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={_spell(each)}" for key, each in value.items())
        elif name == "model" and isinstance(value, list | tuple):
            yield from (f"{flag}={each}" for each in value)
        elif value is not None and value is not False:
            yield f"{flag}={_spell(value)}"


def _run(command: str, model: Model | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """A failed verdict is a result. Progress goes on to stderr."""
    words = [
        _PROGRAM,
        command,
        "--json",
        *_flags(options),
        *([] if model is None else ["--", model]),
    ]
    error = ""
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            words, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                if error or line.startswith(_ERROR):
                    error += line
                else:
                    sys.stderr.write(line)
        except BaseException:
            process.terminate()
            raise
        if process.wait() not in (0, 1):
            kind = ValueError if process.returncode == _BAD_INPUT else RuntimeError
            raise kind(
                error.removeprefix(_ERROR).strip() or f"npukit ended with {process.returncode}"
            )
        sys.stderr.write(error)
        output.seek(0)
        return dict(json.load(output))


def estimate(model: Model | None = None, **options: Any) -> dict[str, Any]:
    """Times a model on the simulator, from its config.json alone."""
    return _run("estimate", model, options)


def sweep(model: Model | None = None, *, vary: Mapping[str, Any], **options: Any) -> dict[str, Any]:
    """Estimates a grid, such as `vary={"cores": [4, 8]}`."""
    return _run("sweep", model, {"vary": vary, **options})


def traffic(model: Model, **options: Any) -> dict[str, Any]:
    """Replays requests on simulated servers."""
    return _run("traffic", model, options)


def size(model: Model, **options: Any) -> dict[str, Any]:
    """Finds the fewest chips that serve some traffic within limits on latency."""
    return _run("size", model, options)


def check(model: Model, **options: Any) -> dict[str, Any]:
    """Compares a model on a device with the reference."""
    return _run("check", model, options)


def certify(**options: Any) -> dict[str, Any]:
    """Runs the conformance suite on a device. `output` names the result folder."""
    return _run("certify", None, options)
