"""Writes PEFT adapters for the tiny checkpoints of other groups, and what PEFT makes of them.

tools/oracle -m tools.goldens.adapters
"""

import json
import math
import shutil
from typing import Any

import peft
import torch
import transformers

from tools.goldens.model_cases import (
    FOLDER,
    Cases,
    Json,
    Tensors,
    generator,
    random_floats,
    random_ids,
)

ADAPTERS = FOLDER / "adapters"
SEQ2SEQ_TARGETS = ["q_proj", "k_proj", "v_proj", "fc1"]

# By checkpoint, and then by adapter. `new_rows` changes the head before the adapter is trained.
SETTINGS: dict[str, dict[str, Json]] = {
    "llama": {
        "dora": {"target_modules": ["q_proj", "down_proj", "embed_tokens"], "use_dora": True},
        "saved": {
            "target_modules": ["v_proj"],
            "modules_to_save": ["embed_tokens", "lm_head", "input_layernorm"],
        },
        "patterns": {
            "target_modules": r".*\.(q|v)_proj|.*embed_tokens",
            "alpha_pattern": {
                r"layers\.1\..*q_proj": 40,
                r"^model\.layers\.0\.self_attn\.[vk]_proj": 1,
            },
            "rank_pattern": {"q_pro.": 2},
        },
        "new_head": {"target_modules": ["lm_head"], "new_rows": True},
    },
    "llama_tied_biased": {
        "tied_new_head": {"target_modules": ["lm_head"], "new_rows": True},
        "tied_saved_table": {"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens"]},
        "tied_table": {"target_modules": ["embed_tokens"]},
        "kept_tied": {
            "target_modules": ["q_proj"],
            "modules_to_save": ["embed_tokens"],
            "ensure_weight_tying": True,
        },
        "biases": {"target_modules": ["q_proj", "up_proj"], "bias": "all", "lora_bias": True},
    },
    "gpt2": {
        "fused_dora": {"target_modules": ["c_attn"], "use_dora": True, "fan_in_fan_out": True},
        "saved_layers": {"target_modules": ["c_fc"], "modules_to_save": ["c_attn", "ln_2"]},
    },
    "gemma2": {"scaled_table": {"target_modules": ["embed_tokens"], "modules_to_save": ["norm"]}},
    "t5_gated": {"t5": {"target_modules": ["q", "k", "v", "wo"]}},
    "bart": {"bart": {"target_modules": SEQ2SEQ_TARGETS, "use_dora": True}},
    "whisper_80": {"whisper": {"target_modules": SEQ2SEQ_TARGETS}},
}


def load(base: str) -> Any:
    kind = json.loads((FOLDER / base / "config.json").read_text())["architectures"][0]
    return getattr(transformers, kind).from_pretrained(
        FOLDER / base, dtype=torch.float32, attn_implementation="eager"
    )


def train(base: str, name: str, new_rows: bool = False, **settings: Any) -> Any:
    """Saves an adapter, and gives what PEFT makes of the saved files."""
    torch.manual_seed(0)
    model = load(base)
    if new_rows:
        model.lm_head.weight.data[-30:] = random_floats(name, 30, model.lm_head.in_features) / 4
    model = peft.get_peft_model(model, peft.LoraConfig(r=4, lora_alpha=6, **settings))
    for key, weight in model.named_parameters():
        if weight.requires_grad:
            noise = torch.randn(weight.shape, generator=generator(key))
            weight.data += 0.3 * noise / math.sqrt(weight.shape[-1] if weight.dim() > 1 else 4)
    folder = ADAPTERS / name
    model.bfloat16().save_pretrained(folder)
    (folder / "README.md").unlink()
    path = folder / "adapter_config.json"
    config = json.loads(path.read_text())
    if isinstance(config["target_modules"], list):
        config["target_modules"].sort()
    path.write_text(json.dumps(config, indent=2) + "\n")
    return peft.PeftModel.from_pretrained(load(base), folder).eval()


def inputs_for(base: str, rows: int) -> Tensors:
    ids = random_ids(base, rows, 12)
    if base.startswith("whisper"):
        return {"input_features": random_floats(base, rows, 80, 22), "decoder_input_ids": ids}
    if base in ("t5_gated", "bart"):
        return {"input_ids": random_ids("source", rows, 9), "decoder_input_ids": ids}
    return {"input_ids": ids}


def each_row_alone(models: Any, inputs: Tensors) -> Any:
    rest = {key: value for key, value in inputs.items() if key != "adapter_ids"}
    return torch.cat(
        [
            models[index](**{key: value[row, None] for key, value in rest.items()}).logits
            for row, index in enumerate(inputs["adapter_ids"].tolist())
        ]
    )


def main() -> None:
    shutil.rmtree(ADAPTERS, ignore_errors=True)
    cases = Cases("adapters")
    for base, adapters in SETTINGS.items():
        models = {name: train(base, name, **settings) for name, settings in adapters.items()}
        prefill: Json = {} if "decoder_input_ids" in inputs_for(base, 1) else {"prefill_tokens": 9}
        for name, model in models.items():
            cases.forward(
                f"{name}_as_model",
                model,
                inputs_for(base, 1),
                checkpoint=f"adapters/{name}",
                **prefill,
            )
        rows = len(models) + 1
        inputs = inputs_for(base, rows) | {"adapter_ids": torch.arange(rows).roll(1)}
        together = torch.nn.ModuleList([load(base).eval(), *models.values()])
        options = {"lora_adapters": {name: str(ADAPTERS / name) for name in models}}
        for chips in 1, 2:
            cases.forward(
                f"{base}_by_row_on_{chips}",
                together,
                inputs,
                each_row_alone,
                checkpoint=base,
                options=options | {"tensor_parallel_size": chips},
                **prefill,
            )
    cases.write()


if __name__ == "__main__":
    main()
