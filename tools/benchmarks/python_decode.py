"""Prints the speed of decode under transformers' `generate`, over that of `npukit run`.

Run it with the Python of an environment that has the wheel.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import transformers
from npukit import NPUModelForCausalLM

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Greedy decoding does not end it within TOKENS.
PROMPT = "1, 2, 3, 4, 5,"
TOKENS = 128
ROUNDS = 5


def command_line_seconds() -> float:
    program = str(Path(sys.executable).with_name("npukit"))
    report = subprocess.check_output(
        [program, "run", MODEL, f"--prompt={PROMPT}", "--json", f"--max-new-tokens={TOKENS}"]
    )
    return float(json.loads(report)["host"]["decode_seconds_per_token"])


def main() -> None:
    model = NPUModelForCausalLM.from_pretrained(MODEL)
    inputs = transformers.AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt")

    def seconds(tokens: int) -> float:
        start = time.perf_counter()
        ids = model.generate(**inputs, max_new_tokens=tokens)
        assert ids.shape[1] == inputs.input_ids.shape[1] + tokens
        return time.perf_counter() - start

    seconds(2)
    ratios = [
        command_line_seconds() * (TOKENS - 1) / (seconds(TOKENS) - seconds(1))
        for _ in range(ROUNDS)
    ]
    print(f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
