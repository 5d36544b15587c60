"""Lets pip install the checkout: a PEP 517 backend that has Bazel build the wheel."""

import shutil
import subprocess
from pathlib import Path

_TARGET = "//tools/python:wheel"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    try:
        subprocess.run(["tools/bazel", "build", _TARGET], check=True)
        wheel = subprocess.check_output(
            ["tools/bazel", "cquery", "--output=files", _TARGET], text=True
        )
        return Path(shutil.copy(wheel.strip(), wheel_directory)).name
    finally:
        subprocess.run(["tools/bazel", "shutdown"], check=False)
