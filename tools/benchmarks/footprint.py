"""The time and memory of whole npukit commands."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file

NPUKIT = "bazel-bin/tools/npukit"
LLAMA3_8B = {
    "model_type": "llama",
    "vocab_size": 128256,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
}
LLAMA3_70B = LLAMA3_8B | {
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_hidden_layers": 80,
    "num_attention_heads": 64,
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def run(*arguments: object) -> Cost:
    """Reads the peak from /proc: getrusage would count this process's memory before the exec."""
    start = time.perf_counter()
    peak = 0
    with subprocess.Popen([NPUKIT, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) * 1024 for line in status if "VmHWM" in line)])
            time.sleep(0.005)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, peak)


def report_package(name: str, scratch: Path) -> None:
    package = scratch / "package"
    compiling = run("compile", name, "-o", package)
    size = sum(path.stat().st_size for path in package.iterdir())
    first = run("run", package, "--prompt", "Hello there", "--max-new-tokens", 1)
    running = run("run", package, "--prompt", "Hello there", "--max-new-tokens", 64, "--ignore-eos")
    print(f"  package {size / 1e6:.0f} MB; first token and exit after {first.seconds:.2f} s")
    for title, cost in {"compile": compiling, "run": running}.items():
        print(f"  peak memory of {title}: {cost.peak_bytes / size:.2f}x the package")


def report_estimates(scratch: Path) -> None:
    print("estimate, 2,048 prompt and 256 new tokens")
    for title, config, device, chips in [
        ("Llama-3-8B", LLAMA3_8B, "atom", 4),
        ("Llama-3-70B", LLAMA3_70B, "tpu-v6e", 8),
    ]:
        (scratch / title).mkdir()
        (scratch / title / "config.json").write_text(json.dumps(config))
        flags = (
            f"--prompt-tokens 2048 --new-tokens 256 --device sim:{device} --tensor-parallel {chips}"
        )
        cost = run("estimate", scratch / title, *flags.split())
        print(
            f"  {title} on {chips} {device}: {cost.seconds:.1f} s, {cost.peak_bytes / 1e6:.0f} MB"
        )


def multiply_adds(config: Any, layers: int, batch: int, tokens: int, decoded: int) -> float:
    head_dim = config.hidden_size // config.num_attention_heads
    widths = (
        2 * config.hidden_size
        + 2 * config.num_key_value_heads * head_dim
        + 3 * config.intermediate_size
    )
    per_layer = config.hidden_size * (tokens * widths + tokens * (tokens + 1))
    return float(
        batch * (layers * per_layer + (decoded + 1) * config.hidden_size * config.vocab_size)
    )


def report_scaling(name: str, scratch: Path) -> None:
    """`forward` on a package of a Llama with at least 30 layers, as one size grows tenfold."""
    config = transformers.AutoConfig.from_pretrained(name)
    print(f"growth of `forward` on {name}, from 3 layers, 1 row and 512 tokens")
    decoded = 16
    first: tuple[Cost, float] | None = None
    for title, layers, batch, tokens in [
        ("base", 3, 1, 512),
        ("context", 3, 1, 5120),
        ("layers", 30, 1, 512),
        ("batch", 3, 10, 512),
    ]:
        save_file({"input_ids": torch.randint(config.vocab_size, (batch, tokens))}, scratch / "in")
        run(
            "compile",
            name,
            "-o",
            scratch / "scaled",
            "--num-hidden-layers",
            layers,
            "--batch-size",
            batch,
        )
        cost = run(
            "forward",
            scratch / "scaled",
            "--inputs",
            scratch / "in",
            "-o",
            scratch / "out",
            "--prefill-tokens",
            tokens - decoded,
        )
        work = multiply_adds(config, layers, batch, tokens, decoded)
        first = first or (cost, work)
        print(
            f"  {title:8} arithmetic {work / first[1]:5.1f}x"
            f"   time {cost.seconds / first[0].seconds:5.1f}x"
            f"   memory {cost.peak_bytes / first[0].peak_bytes:4.1f}x"
        )
