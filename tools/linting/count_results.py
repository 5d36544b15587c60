"""Prints the last line of .ci/run from the NAME.status and NAME.events files that it wrote.

Each test case counts once, as does each step that runs no tests.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

BAZEL_FOUND_NO_TESTS = 4

type Outcome = tuple[str, bool]


def case_outcomes(label: str, result: dict[str, Any]) -> list[Outcome]:
    """The cases in one test binary's XML report, without the skipped ones."""
    outcomes: list[Outcome] = []
    for output in result.get("testActionOutput", []):
        if output["name"] != "test.xml":
            continue
        for case in ElementTree.parse(unquote(urlparse(output["uri"]).path)).iter("testcase"):
            if case.find("skipped") is None and case.get("status") != "notrun":
                passed = case.find("failure") is None and case.find("error") is None
                outcomes.append((f"{label} {case.get('classname')}.{case.get('name')}", passed))
    # A binary can fail after its last case, as when a sanitizer reports a leak.
    if result.get("status") != "PASSED" and all(passed for _, passed in outcomes):
        outcomes.append((label, False))
    return outcomes


def test_outcomes(events: Path) -> Iterator[Outcome]:
    for line in events.read_text().splitlines():
        event = json.loads(line)
        if "testResult" in event:
            yield from case_outcomes(event["id"]["testResult"]["label"], event["testResult"])
        elif "completed" in event and not event["completed"].get("success"):
            yield f"{event['id']['targetCompleted']['label']} does not build", False


def step_outcomes(status_file: Path) -> list[Outcome]:
    step, status = status_file.stem, int(status_file.read_text())
    events = status_file.with_suffix(".events")
    if not events.exists():
        return [(step, status == 0)]
    outcomes = list(test_outcomes(events))
    excused = status == 0 or (step == "hub" and status == BAZEL_FOUND_NO_TESTS)
    if not excused and all(passed for _, passed in outcomes):
        outcomes.append((step, False))
    return outcomes


def main() -> int:
    steps = sorted(Path(sys.argv[1]).glob("*.status"))
    outcomes = [outcome for step in steps for outcome in step_outcomes(step)]
    failures = [name for name, passed in outcomes if not passed]
    for name in failures:
        print(f"FAILED: {name}")
    print(f"{len(outcomes) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
