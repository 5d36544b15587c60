"""Writes tiny checkpoints in each published number format, and their goldens.

Each format's own library packs the weights or reads them back. AutoGPTQ's wheels are older than the
oracle's Python, but the one file that is needed of them is plain PyTorch:

    tools/oracle -m pip install --no-deps --only-binary :all: --python-version 3.11 \\
        --target FOLDER auto-gptq==0.7.1
    tools/oracle -m tools.goldens.quantized FOLDER
"""

import json
import runpy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from compressed_tensors.compressors import BaseCompressor
from compressed_tensors.compressors.nvfp4.helpers import unpack_fp4_from_uint8
from compressed_tensors.entrypoints.convert.converters import AutoAWQConverter, ModelOptConverter
from compressed_tensors.quantization import QuantizationConfig, QuantizationScheme
from compressed_tensors.quantization.lifecycle.forward import dequantize, fake_quantize
from compressed_tensors.quantization.quant_scheme import preset_name_to_scheme
from compressed_tensors.quantization.utils import (
    calculate_qparams,
    compute_dynamic_scales_and_zp,
    generate_gparam,
)
from safetensors.torch import load_file, save_file

from tools.goldens.decoders import CHUNK, ids, model_named
from tools.goldens.model_cases import FOLDER, VOCAB, Cases, Compute, Json, Tensors, build, generator

DENSE: Json = {
    "vocab_size": VOCAB,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "tie_word_embeddings": True,
    "pad_token_id": None,
    "eos_token_id": 2,
}
EXPERTS: Json = DENSE | {"num_experts_per_tok": 2, "intermediate_size": 64}
MODELS: dict[str, tuple[Any, Json]] = {
    "llama": (hf.LlamaForCausalLM, DENSE),
    "phi3": (hf.Phi3ForCausalLM, DENSE),
    "mixtral": (hf.MixtralForCausalLM, EXPERTS | {"num_local_experts": 3}),
    "qwen3_moe": (
        hf.Qwen3MoeForCausalLM,
        EXPERTS | {"num_experts": 3, "moe_intermediate_size": 32, "head_dim": 16},
    ),
    "gpt_oss": (hf.GptOssForCausalLM, EXPERTS | {"num_local_experts": 3, "head_dim": 16}),
    "deepseek_v3": (
        hf.DeepseekV3ForCausalLM,
        EXPERTS
        | {"n_routed_experts": 4, "n_group": 1, "topk_group": 1, "moe_intermediate_size": 32}
        | {"first_k_dense_replace": 0, "num_key_value_heads": 4, "v_head_dim": 16}
        | {"q_lora_rank": 32, "kv_lora_rank": 16, "qk_nope_head_dim": 16, "qk_rope_head_dim": 16},
    ),
}

# Scales for inputs that stay within this, as calibration would find them.
INPUT_RANGE = torch.tensor([12.0])

# The dense models whose activations npukit rounds by the same formula as compressed-tensors. For
# int8 that divides by 127.5, and for MXFP4 it rounds some scales up.
ROUNDED = ["ct_fp8_tensor", "ct_fp8_channel", "ct_fp8_block", "ct_nvfp4", "modelopt_fp8"]

# From a matrix to its stored tensors, by what follows the module's name, and to the floats that the
# format's library reads back from them.
Pack = Callable[[Any], tuple[Tensors, Any]]


def scheme_of(preset: str, **weights: Any) -> Any:
    """A preset of compressed-tensors, with groups and blocks that suit tiny matrices."""
    fields = preset_name_to_scheme(preset, ["Linear"]).model_dump()
    fields["weights"] |= weights
    if "block_structure" in weights:
        fields["input_activations"]["group_size"] = weights["block_structure"][1]
    return QuantizationScheme.model_validate(fields)


def block_ranges(weight: Any, arguments: Any) -> tuple[Any, Any]:
    rows, columns = weight.shape
    block = arguments.block_structure or [
        rows if arguments.strategy == "tensor" else 1,
        arguments.group_size or columns,
    ]

    def largest(values: Any) -> Any:
        pooled = torch.nn.functional.max_pool2d(values[None], block, ceil_mode=True)[0]
        return pooled.flatten() if arguments.strategy == "tensor" else pooled

    return -largest(-weight), largest(weight)


def input_scale(inputs: Any) -> Tensors:
    if inputs is None or inputs.dynamic is True:
        return {}
    if inputs.strategy == "tensor_group":
        return {"input_global_scale": generate_gparam(-INPUT_RANGE, INPUT_RANGE)}
    return {"input_scale": calculate_qparams(-INPUT_RANGE, INPUT_RANGE, inputs)[0]}


def compressed(scheme: Any, container: str) -> Pack:
    arguments = scheme.weights

    def pack(weight: Any) -> tuple[Tensors, Any]:
        state = {"weight": weight}
        overall = None
        if arguments.strategy == "tensor_group":
            overall = state["weight_global_scale"] = generate_gparam(weight.min(), weight.max())
        scale, zero = calculate_qparams(*block_ranges(weight, arguments), arguments, overall)
        state |= {"weight_scale": scale, "weight_zero_point": zero}
        stored = BaseCompressor.get_value_from_registry(container).compress(state, scheme)
        floats = fake_quantize(weight, scale, zero, arguments, global_scale=overall)
        return stored | input_scale(scheme.input_activations), floats

    return pack


def renamed(pack: Pack, names: dict[str, str]) -> Pack:
    def rename(weight: Any) -> tuple[Tensors, Any]:
        stored, floats = pack(weight)
        return {names.get(key, key): value for key, value in stored.items()}, floats

    return rename


def modelopt_nvfp4(weight: Any) -> tuple[Tensors, Any]:
    scheme = scheme_of("NVFP4")
    ours, _ = compressed(scheme, "nvfp4-pack-quantized")(weight)
    stored = {
        "weight": ours["weight_packed"],
        "weight_scale": ours["weight_scale"],
        "weight_scale_2": 1 / ours["weight_global_scale"][0],
        "input_scale": 1 / ours["input_global_scale"][0],
    }
    read = ModelOptConverter(quant_algo="NVFP4").process({f"m.{k}": v for k, v in stored.items()})
    values = unpack_fp4_from_uint8(read["m.weight_packed"], *weight.shape).float()
    scale, overall = read["m.weight_scale"].float(), read["m.weight_global_scale"]
    return stored, dequantize(values, scale, args=scheme.weights, global_scale=overall)


def ocp_mxfp4(weight: Any) -> tuple[Tensors, Any]:
    """The MX specification's scale: the largest power of two in a block, over e2m1's."""
    arguments = scheme_of("MXFP4A16").weights
    scale = (weight.unflatten(1, (-1, 32)).abs().amax(-1).log2().floor() - 2).exp2()
    return {}, fake_quantize(weight, scale, None, arguments)


def absmax_nvfp4(weight: Any) -> tuple[Tensors, Any]:
    """compressed-tensors takes the tensor scale's reciprocal, whose last bit decides exact ties."""
    overall = weight.abs().max() / (6 * 448)
    scale = (weight.unflatten(1, (-1, 16)).abs().amax(-1) / 6 / overall).to(torch.float8_e4m3fn)
    return {}, fake_quantize(weight, scale.float() * overall, None, scheme_of("NVFP4A16").weights)


def awq(weight: Any) -> tuple[Tensors, Any]:
    """Random words, since only a reader is at hand."""
    random = generator(str(weight.sum()))
    outputs, inputs = weight.shape

    def words(rows: int) -> Any:
        return torch.randint(-(2**31), 2**31, (rows, outputs // 8), generator=random).int()

    scales = (torch.rand(inputs // 32, outputs, generator=random) + 0.5) * weight.std() / 6
    stored = {"qweight": words(inputs), "qzeros": words(inputs // 32), "scales": scales.half()}
    converter = AutoAWQConverter(group_size=32)
    read = converter.process({f"m.{key}": value for key, value in stored.items()})
    state = {key.removeprefix("m."): value for key, value in read.items()}
    state["weight_scale"] = state["weight_scale"].float()
    [scheme] = converter.update_config(None).config_groups.values()
    compressor = BaseCompressor.get_value_from_registry("pack-quantized")
    return stored, compressor.decompress(state, scheme)["weight"]


def gptq(bits: int, group: int, shuffled: bool) -> Pack:
    source = Path(sys.argv[1], "auto_gptq/nn_modules/qlinear/qlinear_cuda.py")
    quantized_linear = runpy.run_path(str(source))["QuantLinear"]

    def pack(weight: Any) -> tuple[Tensors, Any]:
        outputs, inputs = weight.shape
        layer = quantized_linear(bits, group, inputs, outputs, bias=False)
        groups = layer.g_idx
        if shuffled:
            groups = groups[torch.randperm(inputs, generator=generator(str(weight.sum())))]
        by_group = weight[:, groups.argsort()].unflatten(1, (-1, layer.group_size))
        low, high = by_group.amin(-1).clamp(max=0), by_group.amax(-1).clamp(min=0)
        # A spare code at each end, since AutoGPTQ neither clamps nor can store a zero point of 0.
        scales = ((high - low) / (2**bits - 3)).half().float()
        linear = torch.nn.Linear(inputs, outputs, bias=False)
        linear.weight.data = weight
        layer.pack(linear, scales, (-low / scales).round() + 1, groups)
        stored = {key: getattr(layer, key) for key in ["qweight", "qzeros", "g_idx"]}
        return stored | {"scales": layer.scales.half()}, layer(torch.eye(inputs)).T

    return pack


class RoundingCache(hf.DynamicCache):  # type: ignore[misc]
    def __init__(self, storage: Any) -> None:
        super().__init__()
        self.storage = storage

    def update(self, keys: Any, values: Any, *rest: Any, **more: Any) -> Any:
        rounded = [x.to(self.storage).to(x.dtype) for x in (keys, values)]
        return super().update(*rounded, *rest, **more)


def rounding(inputs: Any, cache: Any = None) -> Compute:
    """Logits for which compressed-tensors rounds the inputs of the layers' linear modules.

    Without a type for the `cache`, it does so only at 16 bits, as npukit does.
    """

    def before(module: Any, given: tuple[Any]) -> Any:
        x, fixed = given[0].double(), input_scale(inputs)
        overall = fixed.get("input_global_scale")
        scale, zero = fixed.get("input_scale"), None
        if scale is None:
            scale, zero = compute_dynamic_scales_and_zp(x, inputs, module, overall)
        return fake_quantize(x, scale, zero, inputs, global_scale=overall).to(given[0].dtype)

    def compute(model: Any, tensors: Tensors) -> Any:
        if inputs is not None and (cache is not None or model.dtype != torch.float64):
            for module in model.model.layers.modules():
                if isinstance(module, torch.nn.Linear):
                    module.register_forward_pre_hook(before)
        past = None if cache is None else RoundingCache(cache)
        return model(**tensors, past_key_values=past).logits

    return compute


def is_matrix(key: str) -> bool:
    routers = ("gate.weight", "router.weight")
    return ".layers." in key and not key.endswith(("norm.weight", "bias", "sinks", *routers))


class Writer:
    def __init__(self) -> None:
        self.cases = Cases("quantized")
        self.rounded = Cases("rounded_activations")

    def floats(self, family: str, fused: bool = False) -> tuple[Json, Tensors]:
        """A model's config and tensors, as transformers saves them."""
        model = build(*MODELS[family], family)
        for key, weight in model.named_parameters():
            if weight.dim() == 3:
                noise = torch.randn(weight.shape, generator=generator(key))
                weight.data = noise / weight.shape[1 if family == "gpt_oss" else 2] ** 0.5
        with tempfile.TemporaryDirectory() as folder:
            model.bfloat16().save_pretrained(folder, save_original_format=not fused)
            config = json.loads(Path(folder, "config.json").read_text())
            return config, load_file(Path(folder, "model.safetensors"))

    def save(self, folder: Path, config: Json, tensors: Tensors) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
        copies = {key: value.contiguous().clone() for key, value in tensors.items()}
        save_file(copies, folder / "model.safetensors")

    def record(self, name: str, family: str, folder: Path, inputs: Any, **loading: Any) -> None:
        kind = MODELS[family][0]
        model, report = kind.from_pretrained(
            folder,
            dtype=torch.float32,
            experts_implementation="eager",
            output_loading_info=True,
            **loading,
        )
        assert not report["missing_keys"], report
        if name in ROUNDED:
            self.rounded.forward(
                name,
                model,
                ids(name, length=14),
                rounding(inputs, torch.bfloat16),
                checkpoint=f"quantized/{name}",
                options=CHUNK | {"precision": "bf16"},
                prefill_tokens=9,
            )
        # On four chips, each has half a block of an expert.
        for chips in [1, 2, 4] if name.startswith("fp8_block") else [1, 2]:
            self.cases.forward(
                name if chips == 1 else f"{name}_on_{chips}_chips",
                model.float(),
                ids(name, length=14),
                rounding(inputs),
                checkpoint=f"quantized/{name}",
                options=CHUNK | {"tensor_parallel_size": chips},
                routes="num_experts_per_tok" in MODELS[family][1],
                prefill_tokens=9,
            )

    def add(self, name: str, family: str, pack: Pack, settings: Json, inputs: Any = None) -> None:
        """`settings` with a member "quantization" are ModelOpt's, and get a file of their own."""
        config, stored = self.floats(family)
        floats = {key: value.float() for key, value in stored.items()}
        for key in filter(is_matrix, list(stored)):
            tensors, floats[key] = pack(stored.pop(key).float())
            stored |= {key.removesuffix("weight") + end: value for end, value in tensors.items()}
        folder = FOLDER / "quantized" / name
        if "quantization" in settings:
            self.save(folder, config, stored)
            (folder / "hf_quant_config.json").write_text(json.dumps(settings, indent=2) + "\n")
        else:
            self.save(folder, config | {"quantization_config": settings}, stored)
        with tempfile.TemporaryDirectory() as plain:
            self.save(Path(plain), config, floats)
            self.record(name, family, Path(plain), inputs)

    def add_compressed(self, name: str, family: str, scheme: Any, container: str) -> None:
        config = QuantizationConfig(
            config_groups={"group_0": scheme},
            format=container,
            ignore=["lm_head", "re:.*gate$"],
            quantization_status="compressed",
        )
        settings = json.loads(json.dumps(config.model_dump(), default=str))
        self.add(name, family, compressed(scheme, container), settings, scheme.input_activations)

    def add_fp8_blocks(self, name: str, family: str, fused: bool = False) -> None:
        """transformers reads this checkpoint itself."""
        scheme = scheme_of("FP8_BLOCK", block_structure=[16, 16])
        pack = compressed(scheme, "float-quantized")
        config, stored = self.floats(family, fused)
        for key in filter(is_matrix, list(stored)):
            shape = stored[key].shape
            tensors, _ = pack(stored[key].flatten(0, -2).float())
            stored[key] = tensors["weight"].reshape(shape)
            scales = tensors["weight_scale"].bfloat16().float()
            stored[f"{key}_scale_inv"] = scales.reshape(*shape[:-2], -1, scales.shape[-1])
        settings = {"quant_method": "fp8", "fmt": "e4m3", "weight_block_size": [16, 16]}
        folder = FOLDER / "quantized" / name
        self.save(folder, config | {"quantization_config": settings}, stored)
        if not fused:
            self.record(name, family, folder, scheme.input_activations)
            return
        # It dequantizes only experts that are stored one by one, so it is given the same as those.
        for key in [key for key in stored if ".experts." in key]:
            root, tensor = key.rsplit(".", 1)
            parts = ["gate", "up"] if tensor.startswith("gate_up") else ["down"]
            end = "weight_scale_inv" if tensor.endswith("_inv") else "weight"
            for expert, whole in enumerate(stored.pop(key)):
                for part, value in zip(parts, whole.chunk(len(parts)), strict=True):
                    stored[f"{root}.{expert}.{part}_proj.{end}"] = value
        with tempfile.TemporaryDirectory() as apart:
            self.save(Path(apart), config | {"quantization_config": settings}, stored)
            self.record(name, family, Path(apart), scheme.input_activations)

    def add_gpt_oss(self) -> None:
        """transformers reads this checkpoint itself."""
        pack = compressed(scheme_of("MXFP4A16"), "mxfp4-pack-quantized")
        config, stored = self.floats("gpt_oss")
        for key in [key for key in stored if key.endswith("_proj")]:
            matrices = stored.pop(key).mT.float()
            tensors, _ = pack(matrices.flatten(0, 1))
            stored[f"{key}_blocks"] = tensors["weight_packed"].reshape(*matrices.shape[:2], -1, 16)
            stored[f"{key}_scales"] = tensors["weight_scale"].reshape(*matrices.shape[:2], -1)
        kept = ["model.layers.*.self_attn", "model.layers.*.mlp.router", "lm_head"]
        config["quantization_config"] = {"quant_method": "mxfp4", "modules_to_not_convert": kept}
        folder = FOLDER / "quantized/gpt_oss_mxfp4"
        self.save(folder, config, stored)
        reading = hf.Mxfp4Config(dequantize=True)
        self.record(folder.name, "gpt_oss", folder, None, quantization_config=reading)

    def add_options(self) -> None:
        """What the options `quantization` and `kv_precision` make of a checkpoint in floats."""
        for name, pack, inputs in [
            (
                "fp8",
                compressed(scheme_of("FP8_DYNAMIC"), "float-quantized"),
                scheme_of("FP8_DYNAMIC").input_activations,
            ),
            ("nvfp4", absmax_nvfp4, None),
            ("mxfp4", ocp_mxfp4, None),
        ]:
            model = model_named("llama")
            for key, weight in model.named_parameters():
                if is_matrix(key):
                    weight.data = pack(weight.data)[1]
            options = CHUNK | {"quantization": name, "quantization_method": "absmax"}
            fields: Json = {"checkpoint": "llama", "prefill_tokens": 17}
            given = ids("llama")
            self.cases.forward(
                f"to_{name}", model, given, rounding(inputs), options=options, **fields
            )
            if inputs is not None:
                compute = rounding(inputs, torch.bfloat16)
                options = options | {"precision": "bf16"}
                self.rounded.forward(f"to_{name}", model, given, compute, options=options, **fields)
        options = CHUNK | {"kv_precision": "fp8"}
        compute = rounding(None, torch.float8_e4m3fn)
        self.rounded.forward(
            "fp8_cache", model_named("llama"), given, compute, options=options, **fields
        )


def main() -> None:
    writer = Writer()
    for name, family, scheme, container in [
        ("ct_fp8_tensor", "llama", scheme_of("FP8"), "float-quantized"),
        ("ct_fp8_channel", "phi3", scheme_of("FP8_DYNAMIC"), "float-quantized"),
        # Blocks that the rows do not fill, and that straddle the parts of Phi-3's fused matrices.
        (
            "ct_fp8_block",
            "phi3",
            scheme_of("FP8_BLOCK", block_structure=[40, 32]),
            "float-quantized",
        ),
        ("ct_w8a8", "llama", scheme_of("W8A8"), "int-quantized"),
        ("ct_w4a16", "qwen3_moe", scheme_of("W4A16", group_size=16), "pack-quantized"),
        ("ct_nvfp4", "llama", scheme_of("NVFP4"), "nvfp4-pack-quantized"),
        ("ct_mxfp4", "llama", scheme_of("MXFP4"), "mxfp4-pack-quantized"),
    ]:
        writer.add_compressed(name, family, scheme, container)

    static = scheme_of("FP8")
    by_tensor = compressed(static, "float-quantized")
    names = {"weight_scale": "weight_scale_inv", "input_scale": "activation_scale"}
    settings: Json = {"quant_method": "fp8", "activation_scheme": "static"}
    writer.add(
        "fp8_tensor", "mixtral", renamed(by_tensor, names), settings, static.input_activations
    )
    dynamic = scheme_of("FP8_DYNAMIC")
    by_channel = compressed(dynamic, "float-quantized")
    settings = {"quant_method": "fp8", "activation_scheme": "dynamic"}
    writer.add("fp8_channel", "llama", by_channel, settings, dynamic.input_activations)
    writer.add_fp8_blocks("fp8_block", "deepseek_v3")
    writer.add_fp8_blocks("fp8_block_fused", "qwen3_moe", fused=True)
    writer.add_gpt_oss()

    settings = {"quant_method": "modelopt", "quant_algo": "FP8", "ignore": ["lm_head"]}
    writer.add("modelopt_fp8", "llama", by_tensor, settings, static.input_activations)
    settings = {"quantization": {"quant_algo": "NVFP4", "group_size": 16}}
    nvfp4_inputs = scheme_of("NVFP4").input_activations
    writer.add("modelopt_nvfp4", "qwen3_moe", modelopt_nvfp4, settings, nvfp4_inputs)

    settings = {"quant_method": "awq", "bits": 4, "group_size": 32, "version": "gemm"}
    writer.add("awq", "llama", awq, settings)
    for name, family, bits, group, shuffled in [
        ("gptq_8_bits", "llama", 8, -1, False),
        ("gptq_reordered", "mixtral", 4, 16, True),
    ]:
        settings = {"quant_method": "gptq", "bits": bits, "group_size": group, "desc_act": shuffled}
        writer.add(name, family, gptq(bits, group, shuffled), settings)
    writer.add_options()
    writer.cases.write()
    writer.rounded.write()


if __name__ == "__main__":
    main()
