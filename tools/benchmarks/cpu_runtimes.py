"""OpenVINO GenAI and CTranslate2, which have an environment of their own.

`CpuRuntimes` runs this file there, with a home folder that has opted out of OpenVINO's telemetry.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Generates so many tokens after a prompt.
Generate = Callable[[list[int], int], object]


class CpuRuntimes:
    def __init__(self, checkpoint: str, scratch: Path) -> None:
        prefix = subprocess.check_output(["tools/environment", "peers"], text=True).strip()
        self._programs = Path(prefix) / "bin"
        self._home = scratch
        (scratch / "intel").mkdir(parents=True)
        (scratch / "intel/openvino_telemetry").write_text("0")
        export = ["export", "openvino", "--task=text-generation-with-past", "--weight-format=fp16"]
        self._run("optimum-cli", *export, "--model", checkpoint, scratch / "openvino")
        self._run(
            "ct2-transformers-converter", "--model", checkpoint, "--output_dir", scratch / "ct2"
        )

    def _run(self, program: str, *arguments: object) -> bytes:
        environment = os.environ | {"HOME": str(self._home), "HF_HUB_OFFLINE": "1"}
        return subprocess.check_output(
            [self._programs / program, *map(str, arguments)], env=environment
        )

    def rates(self, *sizes: int) -> dict[str, float]:
        """Tokens per second, for the sizes that `_measure` takes."""
        rates: dict[str, float] = {}
        for name in _RUNTIMES:
            prefill, decode = json.loads(self._run("python", __file__, name, self._home, *sizes))
            rates |= {f"{name} prefill": prefill, f"{name} decode": decode}
        return rates


def _openvino(folder: Path, threads: int) -> Generate:
    import numpy as np
    import openvino
    import openvino_genai

    scheduler = openvino_genai.SchedulerConfig()
    scheduler.enable_prefix_caching = False
    scheduler.max_num_batched_tokens = 2048
    pipeline = openvino_genai.LLMPipeline(
        folder / "openvino",
        "CPU",
        scheduler_config=scheduler,
        KV_CACHE_PRECISION="f16",
        INFERENCE_NUM_THREADS=threads,
    )
    return lambda ids, count: pipeline.generate(
        openvino.Tensor(np.array([ids])), max_new_tokens=count, ignore_eos=True
    )


def _ctranslate2(folder: Path, threads: int) -> Generate:
    import ctranslate2

    generator = ctranslate2.Generator(
        str(folder / "ct2"), compute_type="float32", intra_threads=threads
    )
    words = json.loads((folder / "ct2/vocabulary.json").read_text())
    return lambda ids, count: generator.generate_batch(
        [[words[i] for i in ids]],
        min_length=count,
        max_length=count,
        include_prompt_in_result=False,
    )


_RUNTIMES = {"OpenVINO": _openvino, "CTranslate2": _ctranslate2}


def _measure(generate: Generate, prompt: int, context: int, steps: int, passes: int) -> list[float]:
    def seconds(length: int, count: int) -> float:
        ids = random.choices(range(1000, 30000), k=length)
        start = time.perf_counter()
        generate(ids, count)
        return time.perf_counter() - start

    seconds(prompt, 2)
    prefill = min(seconds(prompt, 1) for _ in range(passes))
    return [prompt / prefill, steps / (seconds(context, steps + 1) - seconds(context, 1))]


if __name__ == "__main__":
    runtime = _RUNTIMES[sys.argv[1]](Path(sys.argv[2]), len(os.sched_getaffinity(0)))
    print(json.dumps(_measure(runtime, *map(int, sys.argv[3:]))))
