"""Prints the table of quality and simulated speed in docs/number-formats.md.

    tools/oracle -m tools.benchmarks.number_formats [--npukit PROGRAM] [--rows WORD]

It fails if calibrated 4-bit weights raise the perplexity by more than 15%, or if the perplexity at
fp32 is not that of transformers. The texts are parts of Python's language reference, as the
standard library has it.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import torch
import transformers

from tools.benchmarks.footprint import LLAMA3_8B, NPUKIT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 1024
TOKENS = 4 * WINDOW
CALIBRATION_CHARACTERS = 32000
DEVICES = ["sim:atom", "sim:tpu-v6e"]
CALIBRATED = "--quantize w4a16 --calibration-text FILE"
MOST_RISE = 0.15
ROWS = [
    "--precision bf16",
    "--kv-precision fp8",
    "--quantize w8a16",
    "--quantize fp8",
    "--quantize w8a8",
    CALIBRATED,
    "--quantize w4a16",
    "--quantize w4a16 --quantization-method absmax",
    "--quantize nvfp4",
    "--quantize mxfp4",
    "--quantize w4a4",
]


def write_texts(folder: Path) -> None:
    """Topics repeat each other, so paragraphs that calibrate are kept out of the scored text."""
    seen = "\n\n".join(topics[name] for name in sorted(topics))[:CALIBRATION_CHARACTERS]
    unseen = "\n\n".join(topics[name] for name in ["execmodel", "objects", "exceptions", "types"])
    (folder / "seen.txt").write_text(seen)
    paragraphs = [paragraph for paragraph in unseen.split("\n\n") if paragraph not in seen]
    (folder / "unseen.txt").write_text("\n\n".join(paragraphs))


def transformers_perplexity(text: str) -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    windows = torch.tensor(tokenizer(text).input_ids[:TOKENS]).reshape(-1, 1, WINDOW)
    with torch.no_grad():
        return math.exp(sum(float(model(ids, labels=ids).loss) for ids in windows) / len(windows))


def measure(program: str, rows: list[str], folder: Path) -> list[str]:
    """Prints the rows, and gives what failed."""

    def npukit(*arguments: object) -> Any:
        return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))

    write_texts(folder)
    # The speed of so small a model as SmolLM2 would be largely that of its head.
    (folder / "config.json").write_text(json.dumps(LLAMA3_8B))
    text = folder / "unseen.txt"
    expected = transformers_perplexity(text.read_text())
    print(f"transformers at fp32: perplexity {expected:.4f}")
    failures = []
    for row in rows:
        flags = [folder / "seen.txt" if word == "FILE" else word for word in row.split()]
        reading = ["--text", text, "--window", WINDOW, "--max-tokens", TOKENS, "--against", "fp32"]
        scores = npukit("evaluate", MODEL, *reading, *flags)
        rise = scores["perplexity"] / scores["against_perplexity"] - 1
        cells = [f"`{row}`", f"{scores['perplexity']:.2f} ({rise:+.1%})"]
        cells += [f"{scores['kl_divergence']:.4f}", f"{scores['top1_agreement']:.1%}"]
        for device in DEVICES:
            workload = ["--prompt-tokens", 1024, "--new-tokens", 2, "--prefill-chunk-size", 1024]
            times = npukit("estimate", folder, *workload, "--device", device, *flags)["simulated"]
            prefill, decode = times["prefill_seconds"], times["decode_seconds_per_token"]
            cells.append(f"{prefill * 1e3:.0f} / {decode * 1e3:.1f}")
        print("|", " | ".join(cells), "|", flush=True)
        if abs(scores["against_perplexity"] / expected - 1) > 1e-4:
            failures.append(f"the perplexity at fp32 is {scores['against_perplexity']}")
        if row == CALIBRATED and rise > MOST_RISE:
            failures.append(f"calibrated weights raise the perplexity by {rise:.1%}")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--npukit", default=NPUKIT)
    parser.add_argument("--rows", default="", help="only the rows whose flags have this word")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if arguments.rows in row]
    if not rows:
        parser.error(f"no row has {arguments.rows}")
    with tempfile.TemporaryDirectory() as folder:
        failures = measure(arguments.npukit, rows, Path(folder))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
