"""Measures the host's limits, npukit, PyTorch eager and llama.cpp in turn, and prints the ratios.

tools/oracle -m tools.benchmarks.compare [--rounds N] [--only decoders|encoders|footprint]
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from tools.benchmarks import footprint, peers

DECODERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]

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

Rates = dict[str, float]


def npukit(model: str) -> Rates:
    command = ["bazel-bin/tools/benchmarks/generation_benchmark", "--benchmark_format=json", model]
    rates = {}
    for run in json.loads(subprocess.check_output(command))["benchmarks"]:
        if "error_message" in run:
            raise RuntimeError(run["error_message"])
        name = run["name"].split("/")[0]
        for key, suffix in [("tokens", ""), ("inputs", ""), ("weight_bytes", " bytes")]:
            if f"{key}_per_second" in run:
                rates[name + suffix] = run[f"{key}_per_second"]
    return rates


def medians(rounds: int, measure: Callable[[], Rates]) -> Rates:
    results = [measure() for _ in range(rounds)]
    return {key: statistics.median(result[key] for result in results) for key in results[0]}


def compare(rates: Rates, ours: str, prefix: str) -> None:
    """Prints a rate of npukit's against the best of those whose names start with `prefix`."""
    rate, name = max((rate, key) for key, rate in rates.items() if key.startswith(prefix))
    print(f"  {ours:13} {rates[ours]:7.1f}/s  {rates[ours] / rate:5.2f}x  {name} ({rate:.1f}/s)")


def report_decoder(name: str, rounds: int, scratch: Path) -> None:
    load = transformers.AutoModelForCausalLM.from_pretrained
    types = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
    models = {key: load(name, dtype=dtype) for key, dtype in types.items()}
    files = {kind: scratch / f"{kind}.gguf" for kind in ["f32", "f16", "bf16"]}
    for kind, path in files.items():
        peers.write_gguf(models["fp32"], path, kind)
    # Without 16-bit matrix instructions, PyTorch's 16-bit prefill takes minutes and cannot win.
    native = "_bf16" in Path("/proc/cpuinfo").read_text()

    def measure() -> Rates:
        rates = peers.host_limits() | npukit(name)
        for key, model in models.items():
            for phase, rate in peers.pytorch_decoder(model, key == "fp32" or native).items():
                rates[f"PyTorch {phase}, {key}"] = rate
        return rates | {
            f"llama.cpp decode, {k}": peers.llama_cpp_decode(v) for k, v in files.items()
        }

    rates = medians(rounds, measure)
    bandwidth = rates["bandwidth"]
    print(f"{name} (host: {bandwidth / 1e9:.1f} GB/s, SGEMM {rates['sgemm'] / 1e9:.0f} GFLOP/s)")
    print(f"  decode reads weights at {rates['decode bytes'] / bandwidth:.0%} of the bandwidth")
    compare(rates, "decode", "PyTorch decode")
    compare(rates, "decode", "llama.cpp decode")
    compare(
        {"decode_w4a16": rates["decode_w4a16"], "our bf16": rates["decode"]}, "decode_w4a16", "our"
    )
    compare(rates, "prefill", "PyTorch prefill")
    compare(rates, "prefill", "prefill_one_thread")


def report_encoder(title: str, model: str, encoder: Any, inputs: Any, rounds: int) -> None:
    def measure() -> Rates:
        seconds = peers.seconds_of(partial(encoder, inputs))
        return npukit(model) | {"PyTorch, fp32": len(inputs) / seconds}

    print(title)
    compare(medians(rounds, measure), "encode", "PyTorch")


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
    parser.add_argument("--rounds", type=int, default=3, help="each rate is the median of these")
    parser.add_argument("--only", choices=["decoders", "encoders", "footprint"])
    arguments = parser.parse_args()
    subprocess.run(["tools/bazel", "build", "//tools:npukit", "//tools/benchmarks:all"], check=True)
    torch.set_num_threads(peers.THREADS)
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.only in (None, "decoders"):
            for name in DECODERS:
                report_decoder(name, arguments.rounds, scratch)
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
