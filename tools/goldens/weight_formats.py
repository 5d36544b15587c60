"""Writes the goldens of quantized weights and LoRA adapters, over the checkpoints of decoders.py.

tools/oracle -m tools.goldens.weight_formats
"""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import peft
import torch
from compressed_tensors.compressors import ModelCompressor
from compressed_tensors.quantization import QuantizationConfig, apply_quantization_config
from compressed_tensors.quantization.lifecycle.forward import fake_quantize
from compressed_tensors.quantization.utils import calculate_qparams

from tools.goldens.decoders import CHUNK, ids, model_named
from tools.goldens.model_cases import FOLDER, Cases, Json, Tensors, generator


def dequantize(model: Any, bits: int, group: int) -> Any:
    """Gives `model` the weights that the method absmax leaves: see docs/number-formats.md."""
    for key, weight in model.named_parameters():
        if weight.dim() == 2 and (".layers." in key or ".h." in key):
            rows = weight.data.T if ".h." in key else weight.data
            groups = rows.reshape(len(rows), -1, math.gcd(rows.shape[1], group))
            scales = groups.abs().amax(-1, keepdim=True) / (2 ** (bits - 1) - 1)
            rows.copy_(((groups / scales).round() * scales).reshape(rows.shape))
    return model


def add_quantized(cases: Cases) -> None:
    for name, bits, group in [
        ("llama", 4, 16),
        ("llama", 4, 128),
        ("llama", 8, 0),
        ("gpt2", 4, 128),
    ]:
        options: Json = CHUNK | {"quantization": f"w{bits}a16", "quantization_method": "absmax"}
        if group == 16:
            options["quantization_group_size"] = group
        cases.forward(
            f"{name}_w{bits}_group_{group}",
            dequantize(model_named(name), bits, group),
            ids(name),
            checkpoint=name,
            options=options,
            prefill_tokens=17,
        )


def add_packed(cases: Cases, name: str, symmetric: bool) -> None:
    """A checkpoint that compressed-tensors itself quantizes and packs."""
    weights = {
        "num_bits": 4,
        "type": "int",
        "strategy": "group",
        "group_size": 16,
        "symmetric": symmetric,
    }
    scheme = {"targets": ["Linear"], "weights": weights}
    ignored = ["lm_head", "model.layers.1.mlp.down_proj"]
    packed, plain = model_named("llama"), model_named("llama")
    apply_quantization_config(
        packed, QuantizationConfig(config_groups={"group_0": scheme}, ignore=ignored)
    )
    for key, module in packed.named_modules():
        if not hasattr(module, "weight_scale"):
            continue
        arguments = module.quantization_scheme.weights
        groups = module.weight.data.unflatten(1, (-1, 16))
        scale, zero = calculate_qparams(groups.amin(-1), groups.amax(-1), arguments)
        module.weight_scale.data, module.weight_zero_point.data = scale, zero
        plain.get_submodule(key).weight.data = fake_quantize(
            module.weight.data, scale, zero, arguments
        )
    compressor = ModelCompressor.from_pretrained_model(packed, quantization_format="pack-quantized")
    compressor.compress_model(packed)
    packed.save_pretrained(FOLDER / name)
    compressor.update_config(FOLDER / name)
    cases.forward(name, plain, ids(name), checkpoint=name, options=CHUNK, prefill_tokens=17)


def keep_only(folder: Path, names: set[str]) -> None:
    for path in folder.iterdir():
        if path.name not in names:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def add_lora(cases: Cases, model: Any, base: str, adapters: dict[str, Json]) -> None:
    for index, (name, settings) in enumerate(adapters.items()):
        config = peft.LoraConfig(**settings)
        if index == 0:
            model = peft.get_peft_model(model, config, adapter_name=name)
        else:
            model.add_adapter(name, config)
    for key, weight in model.named_parameters():
        if "lora_" in key:
            noise = torch.randn(weight.shape, generator=generator(key))
            weight.data = (0.4 * noise / math.sqrt(weight.shape[1])).bfloat16().float()
    model.eval().save_pretrained(FOLDER, save_embedding_layers=False)
    (FOLDER / "README.md").unlink()
    for name in adapters:
        keep_only(FOLDER / name, {"adapter_config.json", "adapter_model.safetensors"})
        path = FOLDER / name / "adapter_config.json"
        saved = json.loads(path.read_text())
        saved["target_modules"].sort()
        path.write_text(json.dumps(saved, indent=2) + "\n")

    def by_row(mixed: Any, inputs: Tensors) -> Any:
        names = [["__base__", *adapters][index] for index in inputs["adapter_ids"]]
        return mixed(input_ids=inputs["input_ids"], adapter_names=names).logits

    order = torch.arange(len(adapters) + 1).roll(1)
    options = CHUNK | {"lora_adapters": {name: str(FOLDER / name) for name in adapters}}
    inputs = ids(base, rows=len(order)) | {"adapter_ids": order}
    cases.forward(
        f"{base}_lora", model, inputs, by_row, checkpoint=base, options=options, prefill_tokens=17
    )


def main() -> None:
    cases = Cases("weight_formats")
    add_quantized(cases)
    add_packed(cases, "packed_symmetric", symmetric=True)
    add_packed(cases, "packed_asymmetric", symmetric=False)
    patterns = {"rank_pattern": {"v_proj": 2}, "alpha_pattern": {"layers.1.self_attn.q_proj": 12}}
    add_lora(
        cases,
        model_named("llama"),
        "llama",
        {
            "lora_all": {"r": 3, "lora_alpha": 6, "target_modules": "all-linear"},
            "lora_rs": {
                "r": 8,
                "lora_alpha": 4,
                "use_rslora": True,
                "target_modules": ["q_proj", "v_proj", "lm_head"],
                **patterns,
            },
        },
    )
    add_lora(
        cases,
        model_named("gpt2"),
        "gpt2",
        {
            "lora_gpt2": {
                "r": 2,
                "lora_alpha": 4,
                "fan_in_fan_out": True,
                "target_modules": ["c_attn", "c_proj"],
            }
        },
    )
    cases.write()


if __name__ == "__main__":
    main()
