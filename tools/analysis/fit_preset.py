"""Fits the presets to the measurements that are not held out, and then scores them on all.

tools/oracle tools/analysis/fit_preset.py FOLDER [PRESET...] [--write]

A preset marks each number to fit, as in `efficiency: 0.9  # fitted, 0.8 to 1: what it stands for`.
"""

import argparse
import collections
import dataclasses
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PRESETS = Path(__file__).resolve().parents[2] / "simulator/spec/presets"
FITTED = re.compile(r" *(\w+): (\S+)  # fitted, (\S+) to (\S+):")
ROUNDS = 6

type Vector = NDArray[np.float64]


@dataclasses.dataclass
class Field:
    """A fitted number, and the line of the preset that holds it."""

    name: str
    line: int
    value: float
    low: float
    high: float


def fitted_fields(lines: list[str]) -> list[Field]:
    """Finds the marked numbers in the lines of a preset."""
    fields = []
    block = ""
    for number, line in enumerate(lines):
        if line.endswith((" {", "}")):
            block = line.removesuffix(" {") + "." if line.endswith("{") else ""
        if match := FITTED.match(line):
            value, low, high = (float(text) for text in match.groups()[1:])
            fields.append(Field(block + match[1], number, value, low, high))
    return fields


def rounded(value: float) -> str:
    """Three digits, without an exponent."""
    return f"{float(f'{value:.3g}'):.10g}"


@dataclasses.dataclass
class Fit:
    """Minimizes the sum of each set's mean absolute error, times the root of its number of rows."""

    validate: list[str]
    fields: list[Field]

    def run(self, values: Vector, *flags: str) -> subprocess.CompletedProcess[str]:
        """Runs `npukit validate` with these values."""
        command = [*self.validate, *flags]
        for field, value in zip(self.fields, values, strict=True):
            command += ["--device-option", f"spec.{field.name}={rounded(value)}"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def errors(self, values: Vector) -> tuple[Vector, Vector]:
        """The error of each row that is not held out, and its weight."""
        result = self.run(values, "--json", "--skip-held-out")
        if result.returncode != 0:
            raise ValueError(result.stderr.strip())
        rows = json.loads(result.stdout)["rows"]
        sizes = collections.Counter(row["suite"] for row in rows)
        weights = [sizes[row["suite"]] ** -0.5 for row in rows]
        return np.array([row["error"] for row in rows]), np.array(weights)

    def solve(self) -> Vector:
        """Gauss-Newton on the logarithms of the values, which takes few simulations."""
        low, high, values = np.array([(f.low, f.high, f.value) for f in self.fields]).T
        errors, weights = self.errors(values)
        for _ in range(ROUNDS):
            # A wide probe looks past the steps that a change of tiling makes.
            probes = np.minimum(np.log(high / low) / 10, 0.1)
            probes[values * np.exp(probes) > high] *= -1
            changes = [self.errors(values * np.exp(step))[0] - errors for step in np.diag(probes)]
            slopes = np.array(changes).T / probes
            step = best_step(slopes, errors, weights, np.log(low / values), np.log(high / values))
            for share in (1, 0.5, 0.2):
                trial = np.array([float(rounded(x)) for x in values * np.exp(share * step)])
                found = self.errors(trial)[0]
                if weights @ np.abs(found) < weights @ np.abs(errors) - 1e-4:
                    values, errors = trial, found
                    break
            else:
                break
        return np.asarray(values)


def best_step(slopes: Vector, errors: Vector, weights: Vector, low: Vector, high: Vector) -> Vector:
    """The step within bounds that minimizes the linearized errors, by reweighted least squares."""
    step = np.zeros(len(low))
    for _ in range(300):
        for i, slope in enumerate(slopes.T):
            left = errors + slopes @ step
            scaled = slope * weights / np.maximum(np.abs(left), 0.01)
            # The small term keeps a number that no row depends on where it is.
            step[i] -= (scaled @ left + 1e-3 * step[i]) / (scaled @ slope + 1e-3)
            step[i] = np.clip(step[i], max(low[i], -1), min(high[i], 1))
    return step


def main() -> None:
    """Prints each preset's fitted numbers and its table of errors."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("presets", nargs="*", metavar="PRESET", help="by default, all")
    parser.add_argument("--write", action="store_true", help="put the numbers in the presets")
    parser.add_argument("--no-score", action="store_true", help="leave held-out rows unseen")
    parser.add_argument("--npukit", default="bazel-bin/tools/npukit")
    args = parser.parse_args()
    known = sorted(path.stem for path in PRESETS.glob("*.textproto"))
    if unknown := set(args.presets) - set(known):
        parser.error(f"there is no preset {min(unknown)}; there are {', '.join(known)}")
    fits = 0
    for preset in args.presets or known:
        path = PRESETS / f"{preset}.textproto"
        lines = path.read_text().splitlines()
        validate = [args.npukit, "validate", args.folder, "--only", preset]
        fit = Fit([*validate, "--device-option", f"spec={path}"], fitted_fields(lines))
        if not fit.fields:
            continue
        try:
            values = fit.solve()
        except (OSError, ValueError) as error:
            print(f"{preset} is not fitted: {error}\n", file=sys.stderr)
            continue
        fits += 1
        print(preset)
        for field, value in zip(fit.fields, values, strict=True):
            print(f"  {field.name}: {rounded(field.value)} -> {rounded(value)}")
            lines[field.line] = re.sub(r": \S+", f": {rounded(value)}", lines[field.line], count=1)
        print(fit.run(values, *(["--skip-held-out"] if args.no_score else [])).stdout, flush=True)
        if args.write:
            path.write_text("\n".join(lines) + "\n")
    sys.exit(0 if fits else 1)


if __name__ == "__main__":
    main()
