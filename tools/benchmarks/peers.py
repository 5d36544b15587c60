"""What npukit is measured against: the host's two limits, PyTorch eager and llama.cpp."""

import json
import os
import re
import subprocess
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
import transformers

THREADS = len(os.sched_getaffinity(0))

# The same work as generation_benchmark.cc.
PROMPT_TOKENS = 512
DECODE_CONTEXT = 128
DECODE_STEPS = 32
ARITHMETIC_PASSES = 3

# A peer that has not finished its steps by then is rated on those that it has.
SLOW_PEER_SECONDS = 2


def seconds_of(work: Callable[[], Any], passes: int = ARITHMETIC_PASSES) -> float:
    """The time of the fastest pass after the first, as in generation_benchmark.cc."""
    with torch.inference_mode():
        work()
        return min(timeit.repeat(work, number=1, repeat=passes))


def host_limits() -> dict[str, float]:
    """Bytes read per second from a gibibyte, by the faster of two kernels, and SGEMM's FLOP/s."""
    matrix, vector, square = (
        torch.ones(1 << 16, 1 << 12),
        torch.ones(1 << 12),
        torch.ones(2048, 2048),
    )
    read = min(seconds_of(matrix.sum, passes=1), seconds_of(lambda: matrix @ vector, passes=1))
    limits = {"bandwidth": matrix.nbytes / read}
    for name, threads in [("sgemm_one_thread", 1), ("sgemm", THREADS)]:
        torch.set_num_threads(threads)
        limits[name] = 2 * 2048**3 / seconds_of(lambda: square @ square)
    return limits


def filled_cache(model: Any) -> Any:
    """Random keys and values, since a 16-bit prefill can take a minute."""
    config = model.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    shape = (2, 1, heads, DECODE_CONTEXT, config.hidden_size // config.num_attention_heads)
    cache = transformers.DynamicCache()
    for layer in range(config.num_hidden_layers):
        cache.update(*torch.randn(shape, dtype=model.dtype), layer)
    return cache


def pytorch_prefill(model: Any) -> float:
    """Tokens per second. As npukit does, it computes the logits of the last position only."""
    ids = torch.randint(model.config.vocab_size, (1, PROMPT_TOKENS))
    return PROMPT_TOKENS / seconds_of(lambda: model(ids, logits_to_keep=1))


def prefill_flops_per_token(model: Any) -> float:
    """Of the layers' matrices and of causal attention. The head runs for one token only."""
    weights = sum(
        p.numel()
        for name, p in model.named_parameters()
        if p.dim() == 2 and re.search(r"\.\d+\.", name)
    )
    attention = model.config.num_hidden_layers * model.config.hidden_size * PROMPT_TOKENS
    return float(2 * (weights + attention))


def pytorch_decode(model: Any) -> float:
    """Tokens per second."""
    ids = torch.randint(model.config.vocab_size, (1, 1))
    with torch.inference_mode():
        output = model(ids, past_key_values=filled_cache(model))
        start, steps = time.perf_counter(), 0
        while steps < DECODE_STEPS and time.perf_counter() - start < SLOW_PEER_SECONDS:
            output = model(output.logits.argmax(-1), past_key_values=output.past_key_values)
            steps += 1
        return steps / (time.perf_counter() - start)


def write_gguf(model: Any, path: Path, kind: str) -> None:
    """A GPT-2 or a Llama with matrices of type f32, f16 or bf16. It is for timing: no tokenizer."""
    config = model.config
    is_gpt2 = config.model_type == "gpt2"
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(4 * config.hidden_size if is_gpt2 else config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    if is_gpt2:
        writer.add_layer_norm_eps(config.layer_norm_epsilon)
    else:
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    architecture = gguf.MODEL_ARCH.GPT2 if is_gpt2 else gguf.MODEL_ARCH.LLAMA
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        values = parameter.detach().float().numpy()
        values = np.ascontiguousarray(values.T if is_gpt2 and ".c_" in name else values)
        is_matrix = values.ndim == 2 and "wpe" not in name
        stored = gguf.GGMLQuantizationType[kind.upper() if is_matrix else "F32"]
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(target, gguf.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_cpp_decode(path: Path) -> float:
    """Tokens per second."""
    prefix = subprocess.check_output(["tools/environment", "llama"], text=True).strip()
    options = {
        "-m": path,
        "-t": THREADS,
        "-r": 1,
        "-p": 0,
        "-n": DECODE_STEPS,
        "-d": DECODE_CONTEXT,
        "-o": "json",
    }
    command = [
        f"{prefix}/bin/llama-bench",
        *(str(part) for item in options.items() for part in item),
    ]
    return float(
        json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))[0]["avg_ts"]
    )
