"""Fits fields of a preset to the measurements that are not held out, by coordinate descent.

tools/oracle tools/analysis/fit_preset.py FOLDER tpu-v3 launch_ns=900 dram.efficiency=0.9
"""

import argparse
import json
import subprocess


def fit_error(npukit: str, folder: str, preset: str, fields: dict[str, float]) -> float:
    """The sum of each suite's mean error on its fitted rows; infinite for an invalid spec."""
    command = [npukit, "validate", folder, "--only", preset, "--json"]
    for name, value in fields.items():
        command += ["--device-option", f"spec.{name}={value}"]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode != 0:
        return float("inf")
    suites = json.loads(result.stdout)["suites"]
    return float(sum(suite["fitted"]["mean_absolute_error"] for suite in suites))


def main() -> None:
    """Prints the fields after each step size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("preset")
    parser.add_argument("fields", nargs="+", metavar="FIELD=START")
    parser.add_argument("--npukit", default="bazel-bin/tools/npukit")
    args = parser.parse_args()
    fields = {name: float(value) for name, value in (text.split("=") for text in args.fields)}
    best = fit_error(args.npukit, args.folder, args.preset, fields)
    if best == float("inf"):
        parser.error("npukit validate refuses this folder, preset or these fields")
    for step in (1.4, 1.15, 1.05, 1.015):
        before = float("inf")
        while best < before - 1e-3:
            before = best
            for name in list(fields):
                for factor in (step, 1 / step):
                    trial = fields | {name: float(f"{fields[name] * factor:.3g}")}
                    error = fit_error(args.npukit, args.folder, args.preset, trial)
                    if error < best:
                        best, fields = error, trial
                        break
        print(f"error {best:.4f}: {fields}", flush=True)


if __name__ == "__main__":
    main()
