"""Measures the host's limits, npukit and its peers in turn, and prints the ratios.

tools/oracle -m tools.benchmarks.compare [--rounds N] [--only PART]
"""

import argparse
import copy
import json
import os
import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from tools.benchmarks import footprint, peers
from tools.benchmarks.cpu_runtimes import CpuRuntimes

DECODERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
EXPERTS = "ibm-granite/granite-3.1-1b-a400m-instruct"

# Six layers of LlavaNext's CLIP ViT-L/14 at 336 pixels, before a decoder too small to matter.
CLIP: dict[str, Any] = {
    "model_type": "llava_next",
    "vision_feature_layer": -1,
    "image_token_index": 1,
    "image_grid_pinpoints": [[336, 336]],
    "vision_config": {
        "hidden_size": 1024,
        "intermediate_size": 4096,
        "num_hidden_layers": 6,
        "num_attention_heads": 16,
        "image_size": 336,
        "patch_size": 14,
    },
    "text_config": {
        "vocab_size": 8,
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    },
}

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

# Without 16-bit matrix instructions, PyTorch's 16-bit prefill takes minutes and cannot win.
HAS_BF16 = (
    "_bf16" in Path("/proc/cpuinfo").read_text() and "NPUKIT_BENCHMARK_AVX2" not in os.environ
)
MATRIX_TYPES = ["fp32", "bf16"] if HAS_BF16 else ["fp32"]

Rates = dict[str, float]


def npukit(model: str, phase: str) -> Rates:
    """Runs the benchmarks whose names match `phase`."""
    program = "bazel-bin/tools/benchmarks/generation_benchmark"
    command = [program, "--benchmark_format=json", f"--benchmark_filter=^({phase})/", model]
    rates = {}
    for run in json.loads(subprocess.check_output(command))["benchmarks"]:
        if "error_message" in run:
            raise RuntimeError(run["error_message"])
        name = run["name"].split("/")[0]
        for key, suffix in [("tokens", ""), ("inputs", ""), ("weight_bytes", " bytes")]:
            if f"{key}_per_second" in run:
                rates[name + suffix] = run[f"{key}_per_second"]
    return rates


def median(rounds: list[Rates], key: str) -> float:
    return statistics.median(rates[key] for rates in rounds)


def compare(rounds: list[Rates], ours: str, pattern: str, unit: float = 1) -> None:
    """Prints a rate against the best of those whose names match `pattern` from their start.

    The host's speed drifts, so the ratio is taken within each round.
    """
    names = [key for key in rounds[0] if re.match(pattern, key)]
    peer = max(names, key=partial(median, rounds))
    ratios = sorted(rates[ours] / rates[peer] for rates in rounds)
    print(
        f"  {ours:22} {median(rounds, ours) / unit:7.1f}  {statistics.median(ratios):5.2f}x"
        f" ({ratios[0]:.2f} to {ratios[-1]:.2f})  {peer} ({median(rounds, peer) / unit:.1f})",
        flush=True,
    )


def report_decoder(name: str, count: int, scratch: Path) -> None:
    load = transformers.AutoModelForCausalLM.from_pretrained
    models = {key: load(name, dtype=dtype) for key, dtype in TYPES.items()}
    files = {kind: scratch / f"{kind}.gguf" for kind in ["f32", "f16", "bf16"]}
    for kind, path in files.items():
        peers.write_gguf(models["fp32"], path, kind)

    checkpoint = huggingface_hub.snapshot_download(
        name, allow_patterns=["*.json", "*.txt", "model.safetensors"]
    )
    runtimes = CpuRuntimes(checkpoint, scratch / Path(name).name)
    flops = peers.prefill_flops_per_token(models["fp32"])

    def measure() -> Rates:
        rates = {f"PyTorch prefill, {k}": peers.pytorch_prefill(models[k]) for k in MATRIX_TYPES}
        rates |= npukit(name, "prefill.*") | peers.host_limits() | npukit(name, "decode")
        rates |= runtimes.rates(
            peers.PROMPT_TOKENS, peers.DECODE_CONTEXT, peers.DECODE_STEPS, peers.ARITHMETIC_PASSES
        )
        rates["prefill flops"] = rates["prefill"] * flops
        rates |= {f"PyTorch decode, {k}": peers.pytorch_decode(v) for k, v in models.items()}
        return rates | {
            f"llama.cpp decode, {k}": peers.llama_cpp_decode(v) for k, v in files.items()
        }

    rounds = [measure() for _ in range(count)]
    print(f"{name}, in tokens/s, GB/s and GFLOP/s")
    compare(rounds, "decode bytes", "bandwidth", unit=1e9)
    for peer in ("OpenVINO", "CTranslate2", "PyTorch", "llama.cpp"):
        compare(rounds, "decode", f"{peer} decode")
    compare(rounds, "prefill flops", "sgemm$", unit=1e9)
    for peer in ("OpenVINO", "CTranslate2", "PyTorch"):
        compare(rounds, "prefill", f"{peer} prefill")
    compare(rounds, "prefill", "prefill_one_thread")
    compare(rounds, "sgemm", "sgemm_one_thread", unit=1e9)


def report_grid(name: str, count: int) -> None:
    """Formats, group sizes, contexts and batches, against plain decode."""
    flops = 2 * transformers.AutoModelForCausalLM.from_pretrained(name).num_parameters()

    def measure() -> Rates:
        rates = npukit(name, "decode.*") | peers.host_limits()
        by_bytes = rates["decode_batch_16"] * rates["bandwidth"] / rates["decode_batch_16 bytes"]
        return rates | {"bound at batch 16": min(by_bytes, rates["sgemm"] / flops)}

    rounds = [measure() for _ in range(count)]
    print(f"{name}, in tokens/s of all rows")
    for variant in filter(re.compile(r"decode_\w+$").match, rounds[0]):
        compare(rounds, variant, "decode$")
    compare(rounds, "decode_batch_16", "bound")


def report_experts(name: str, count: int) -> None:
    load = transformers.AutoModelForCausalLM.from_pretrained
    models = {key: load(name, dtype=dtype) for key, dtype in TYPES.items()}

    def measure() -> Rates:
        rates = {f"PyTorch decode, {k}": peers.pytorch_decode(v) for k, v in models.items()}
        return rates | npukit(name, "decode")

    print(f"{name}, in tokens/s")
    compare([measure() for _ in range(count)], "decode", "PyTorch")


def report_encoder(title: str, model: str, encoder: Any, inputs: Any, count: int) -> None:
    passes = {
        f"PyTorch, {key}": partial(copy.deepcopy(encoder).to(TYPES[key]), inputs.to(TYPES[key]))
        for key in MATRIX_TYPES
    }

    def measure() -> Rates:
        rates = {key: len(inputs) / peers.seconds_of(run) for key, run in passes.items()}
        return rates | npukit(model, "encode")

    print(f"{title}, inputs/s")
    compare([measure() for _ in range(count)], "encode", "PyTorch")


def report_encoders(rounds: int, scratch: Path) -> None:
    whisper = "openai/whisper-tiny"
    encoder = transformers.WhisperModel.from_pretrained(whisper).encoder
    report_encoder(f"{whisper}, 30 s of audio", whisper, encoder, torch.randn(1, 80, 3000), rounds)
    (scratch / "clip").mkdir()
    (scratch / "clip" / "config.json").write_text(json.dumps(CLIP))
    tower = transformers.CLIPVisionModel(
        transformers.CLIPVisionConfig(**CLIP["vision_config"])
    ).eval()
    report_encoder(
        "CLIP ViT-L/14, 6 layers, tiles",
        str(scratch / "clip"),
        tower,
        torch.randn(2, 3, 336, 336),
        rounds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="each figure is the median of these")
    parser.add_argument("--only", choices=["decoders", "grid", "experts", "encoders", "footprint"])
    arguments = parser.parse_args()
    subprocess.run(["tools/bazel", "build", "//tools:npukit", "//tools/benchmarks:all"], check=True)
    torch.set_num_threads(peers.THREADS)
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.only in (None, "decoders"):
            for name in DECODERS:
                report_decoder(name, arguments.rounds, scratch)
        if arguments.only in (None, "grid"):
            report_grid(DECODERS[1], arguments.rounds)
        if arguments.only in (None, "experts"):
            report_experts(EXPERTS, arguments.rounds)
        if arguments.only in (None, "encoders"):
            report_encoders(arguments.rounds, scratch)
        if arguments.only in (None, "footprint"):
            for name in DECODERS:
                print(name)
                footprint.report_package(name, scratch)
            footprint.report_estimates(scratch)
            footprint.report_scaling(DECODERS[1], scratch)


if __name__ == "__main__":
    main()
