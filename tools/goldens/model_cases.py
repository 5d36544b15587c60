"""Tiny checkpoints with sharp weights, and cases that record what transformers makes of them."""

import copy
import json
import math
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file

FOLDER = Path("conformance/goldens/data")
VOCAB = 96
GAINS_LESS_ONE = re.compile(r"Gemma(?!4).*|Qwen3(Next|_5|_5Moe)RMSNorm|.*1p")

Json = dict[str, Any]
Tensors = dict[str, Any]
Compute = Callable[[Any, Tensors], Any]


def generator(name: str) -> Any:
    return torch.Generator().manual_seed(zlib.crc32(name.encode()))


def random_ids(name: str, rows: int, length: int) -> Any:
    """Leaves out the ids at both ends, which configs use as special tokens."""
    return torch.randint(4, VOCAB - 4, (rows, length), generator=generator(name))


def random_floats(name: str, *shape: int) -> Any:
    """Normal numbers that bf16 holds exactly."""
    return torch.randn(shape, generator=generator(name)).bfloat16().float()


def sharpen(model: Any, name: str) -> Any:
    """Draws weights under which faults show, and which bf16 holds exactly."""
    random = generator(name)
    queries = []
    with torch.no_grad():
        for module in model.modules():
            kind = type(module).__name__
            for key, weight in module.named_parameters(recurse=False):
                noise = torch.randn(weight.shape, generator=random)
                if "Norm" in kind and key == "weight":
                    stored_less_one = bool(GAINS_LESS_ONE.fullmatch(kind))
                    noise = 0.3 * noise + (0 if stored_less_one else 1)
                elif key == "bias":
                    noise *= 0.1
                elif "Embedding" in kind:
                    noise /= float(getattr(module, "embed_scale", 1))
                elif kind == "GptOssExperts":
                    # Wide enough for its limit to bind.
                    gain = 4 if key == "gate_up_proj" else 0.1
                    noise *= gain / math.sqrt(weight.shape[1]) if weight.dim() == 3 else 0.3
                elif kind.endswith("Experts"):
                    noise /= math.sqrt(weight.shape[-1])
                elif kind == "Gemma4TextRouter":
                    noise = (0.3 * noise + 1) * (math.sqrt(len(noise)) if key == "scale" else 1)
                elif weight.dim() > 1:
                    by_rows = kind == "Conv1D" or key == "mm_input_projection_weight"
                    noise /= math.sqrt(weight.shape[0] if by_rows else weight[0].numel())
                weight.copy_(noise.bfloat16())
            if kind == "Gemma4TextAttention":
                # Its scores have no scale of their own, so training puts one into these gains.
                queries.append(module.q_norm.weight)
        for gain in queries:
            gain /= 4
        for key, buffer in model.named_buffers():
            if key.endswith(("e_score_correction_bias", "layer_scalar")):
                noise = 0.2 * torch.randn(buffer.shape, generator=random)
                buffer.copy_((noise + key.endswith("layer_scalar")).bfloat16())
    return model.eval()


def build(kind: Any, config: Json, name: str) -> Any:
    """The model that transformers makes of a config.json, with the weights of `name`."""
    fields = copy.deepcopy(config)
    return sharpen(kind(kind.config_class.from_dict(fields)), name)


def save(model: Any, name: str, dtype: Any = torch.bfloat16) -> Path:
    copy.deepcopy(model).to(dtype).save_pretrained(FOLDER / name)
    return FOLDER / name


def save_raw(name: str, config: Json, tensors: Tensors) -> None:
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    (FOLDER / name / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    stored = {k: (v.bfloat16() if v.is_floating_point() else v).clone() for k, v in tensors.items()}
    save_file(stored, FOLDER / name / "model.safetensors")


def worst_row_error(found: Any, expected: Any) -> float:
    errors = (found.double() - expected).norm(dim=-1) / expected.norm(dim=-1)
    return float(errors.nan_to_num(math.inf).max())


def at_precision(model: Any, dtype: Any) -> Any:
    """Converts only what is saved: loading in 16 bits leaves RoPE's frequencies in fp32 too."""
    converted = copy.deepcopy(model)
    statistics = [tensor for key, tensor in converted.named_buffers() if ".running_" in key]
    for tensor in [*converted.parameters(), *statistics]:
        tensor.data = tensor.data.to(dtype)
    return converted


def logits_of(model: Any, inputs: Tensors) -> Any:
    return model(**inputs).logits


def record(model: Any, inputs: Tensors, compute: Compute) -> tuple[Any, Json]:
    """The float64 result, and how far transformers' own 16-bit results are from it."""

    def run(dtype: Any) -> Any:
        cast = {k: v.to(dtype) if v.is_floating_point() else v for k, v in inputs.items()}
        with torch.no_grad():
            return compute(at_precision(model, dtype), cast)

    expected = run(torch.float64)
    assert expected.isfinite().all()
    bf16 = worst_row_error(run(torch.bfloat16), expected)
    # Where transformers overflows fp16, the coarser type's error stands in.
    return expected, {
        "bf16": bf16,
        "fp16": min(worst_row_error(run(torch.float16), expected), bf16),
    }


class CaseGroup:
    """Collects the cases of one group, and writes GROUP.json and GROUP.safetensors."""

    def __init__(self, group: str) -> None:
        self.group = group
        self.cases: list[Json] = []
        self.tensors: Tensors = {}

    def write(self) -> None:
        lines = ",\n".join(json.dumps(case) for case in self.cases)
        (FOLDER / f"{self.group}.json").write_text(f"[\n{lines}\n]\n")
        tensors = {key: value.contiguous() for key, value in self.tensors.items()}
        save_file(tensors, FOLDER / f"{self.group}.safetensors")


class Cases(CaseGroup):
    """Of a model of transformers."""

    def forward(
        self, name: str, model: Any, inputs: Tensors, compute: Compute = logits_of, **fields: Any
    ) -> None:
        """`fields` are `checkpoint`, and any of `config`, `options`, `prefill_tokens`, `output`."""
        first = fields.get("prefill_tokens", 1) - 1 if "output" not in fields else 0
        expected, noise = record(model, inputs, lambda m, x: compute(m, x)[:, first:])
        self.tensors[f"{name}/expected"] = expected.float()
        self.add(name, inputs, {"kind": "forward", "noise": noise, **fields})

    def generation(self, name: str, model: Any, inputs: Tensors, **fields: Any) -> None:
        """`fields` are `checkpoint` and `generation`, which replaces generation_config.json."""
        settings = fields["generation"]
        exact = at_precision(model, torch.float64)
        exact.generation_config = transformers.GenerationConfig(**settings, pad_token_id=0)
        start = 1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        ends = torch.tensor(settings.get("eos_token_id", [])).flatten().tolist()
        rows = []
        for row in exact.generate(**inputs)[:, start:].tolist():
            length = next((i + 1 for i, token in enumerate(row) if token in ends), len(row))
            rows.append(row[:length])
        self.add(name, inputs, {"kind": "generation", "tokens": rows, **fields})

    def add(self, name: str, inputs: Tensors, fields: Json) -> None:
        self.tensors |= {f"{name}/in/{key}": value.clone() for key, value in inputs.items()}
        self.cases.append({"name": name, "transformers": transformers.__version__, **fields})
