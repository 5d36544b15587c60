"""Runs each tutorial's blocks in order. The package has been installed already."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

_, _, *TUTORIALS = Path("docs/tutorials.md").read_text().split("\n## ")


@pytest.mark.parametrize("tutorial", TUTORIALS, ids=[each.split("\n")[0] for each in TUTORIALS])
def test_tutorial(tutorial):
    """A block without a language holds lines that the block before it prints."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE)
    assert blocks[-1][0] == ""
    for language, text in blocks:
        if language:
            program = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
            printed = subprocess.check_output([*program, text], text=True)
        else:
            for line in text.splitlines():
                assert line.removesuffix("...") in printed
