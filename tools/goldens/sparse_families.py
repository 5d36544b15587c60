"""Writes the goldens of the families with experts, latent attention or recurrences, and Gemma 4.

tools/oracle -m tools.goldens.sparse_families
"""

import json
from typing import Any

import torch
import transformers as hf

from tools.goldens.decoder_families import GLOBAL, LOCAL, TINY, left_padded
from tools.goldens.decoders import CHUNK, counted, ids
from tools.goldens.model_cases import (
    FOLDER,
    VOCAB,
    Cases,
    Json,
    build,
    logits_of,
    save,
    save_raw,
)

# The grouped product that transformers prefers has no float64.
SMALL = TINY | {"intermediate_size": 16, "experts_implementation": "eager"}
QWEN = SMALL | {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 8}
SHARED = {"shared_expert_intermediate_size": 12}
HYBRID = {
    "head_dim": 16,
    "layer_types": ["linear_attention", GLOBAL, "linear_attention"],
    "num_hidden_layers": 3,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 12,
}
DEEPSEEK = SMALL | {
    "num_hidden_layers": 3,
    "first_k_dense_replace": 1,
    "num_key_value_heads": 4,
    "q_lora_rank": 12,
    "kv_lora_rank": 16,
    "qk_nope_head_dim": 8,
    "qk_rope_head_dim": 4,
    "v_head_dim": 6,
    "n_routed_experts": 12,
    "n_shared_experts": 2,
    "num_experts_per_tok": 3,
    "n_group": 4,
    "topk_group": 2,
    "moe_intermediate_size": 8,
}
GEMMA4 = SMALL | {"head_dim": 8, "global_head_dim": 16, "sliding_window": 6}

CHECKPOINTS: dict[str, tuple[Any, Json]] = {
    "mixtral": (hf.MixtralForCausalLM, SMALL | {"num_local_experts": 4}),
    "qwen2_moe": (hf.Qwen2MoeForCausalLM, QWEN | SHARED),
    "qwen3_moe": (
        hf.Qwen3MoeForCausalLM,
        QWEN | {"num_hidden_layers": 4, "decoder_sparse_step": 2, "mlp_only_layers": [3]},
    ),
    "granitemoe": (
        hf.GraniteMoeForCausalLM,
        SMALL | {"num_local_experts": 5, "attention_multiplier": 0.4, "residual_multiplier": 0.6},
    ),
    "gpt_oss": (
        hf.GptOssForCausalLM,
        SMALL | {"head_dim": 8, "sliding_window": 6, "num_local_experts": 6},
    ),
    "deepseek_v3": (hf.DeepseekV3ForCausalLM, DEEPSEEK),
    "deepseek_v3_plain_queries": (
        hf.DeepseekV3ForCausalLM,
        DEEPSEEK | {"q_lora_rank": None, "attention_bias": True, "num_hidden_layers": 2},
    ),
    "qwen3_next": (hf.Qwen3NextForCausalLM, QWEN | SHARED | HYBRID),
    "qwen3_5_text": (hf.Qwen3_5ForCausalLM, SMALL | HYBRID),
    "qwen3_5_moe_text": (hf.Qwen3_5MoeForCausalLM, QWEN | SHARED | HYBRID),
    "gemma4_text": (
        hf.Gemma4ForCausalLM,
        GEMMA4
        | {
            "num_hidden_layers": 5,
            "layer_types": [LOCAL, LOCAL, GLOBAL, LOCAL, GLOBAL],
            "num_kv_shared_layers": 2,
            "use_double_wide_mlp": True,
            "hidden_size_per_layer_input": 4,
            "vocab_size_per_layer_input": VOCAB,
            "final_logit_softcapping": 8.0,
        },
    ),
    "gemma4_text_experts": (
        hf.Gemma4ForCausalLM,
        GEMMA4
        | {
            "hidden_size_per_layer_input": 0,
            "attention_k_eq_v": True,
            "num_global_key_value_heads": 1,
            "use_bidirectional_attention": "vision",
            "enable_moe_block": True,
            "num_experts": 5,
            "top_k_experts": 2,
            "moe_intermediate_size": 8,
        },
    ),
}

YARN = {
    "type": "yarn",
    "factor": 40,
    "original_max_position_embeddings": 8,
    "beta_fast": 32,
    "beta_slow": 1,
    "mscale": 1.0,
    "mscale_all_dim": 1.0,
}

# Configs as they are written by hand or published, each over the weights of a checkpoint above.
VARIANTS: dict[str, tuple[str, Json]] = {
    **{f"{name}_defaults": (name, {}) for name in CHECKPOINTS},
    "mixtral_window": ("mixtral", {"sliding_window": 6, "num_experts_per_tok": 4}),
    "mixtral_one_choice": ("mixtral", {"num_experts_per_tok": 1}),
    "qwen2_moe_window": (
        "qwen2_moe",
        {"use_sliding_window": True, "sliding_window": 6, "norm_topk_prob": True},
    ),
    "qwen3_moe_window": (
        "qwen3_moe",
        {"use_sliding_window": True, "sliding_window": 6, "norm_topk_prob": True},
    ),
    "deepseek_v3_yarn": ("deepseek_v3", {"rope_scaling": YARN, "rms_norm_eps": 0.1}),
    "deepseek_v3_one_group": (
        "deepseek_v3",
        {"n_group": 1, "topk_group": 1, "norm_topk_prob": False, "rope_interleave": False},
    ),
    "qwen3_next_large_epsilon": ("qwen3_next", {"rms_norm_eps": 0.1, "norm_topk_prob": False}),
}

# Of these, transformers saves a tensor for each expert, or other names than it runs with.
ALSO_FUSED = ["mixtral", "qwen2_moe", "granitemoe", "deepseek_v3"]

# Checkpoints that also have towers for images: the text model, and the name of the whole.
NESTED = {"qwen3_5_text": "qwen3_5", "qwen3_5_moe_text": "qwen3_5_moe", "gemma4_text": "gemma4"}


def fields(model: Any, checkpoint: str, **changes: Any) -> Json:
    routes = any("experts" in key for key in model.state_dict())
    common = {"checkpoint": checkpoint, "routes": routes, "options": CHUNK, "prefill_tokens": 17}
    return common | changes


def add_family(cases: Cases, name: str) -> None:
    model = build(*CHECKPOINTS[name], name)
    save(model, name)
    cases.forward(name, model, ids(name, rows=2), **fields(model, name))
    for length in [1, 7, 8, 16]:
        cases.forward(
            f"{name}_prompt_{length}",
            model,
            ids(name, 24),
            **fields(model, name, prefill_tokens=length),
        )
    cases.forward(
        f"{name}_left_padding",
        model,
        left_padded(name, 11, 0, 16, length=30),
        counted,
        **fields(model, name, options=CHUNK | {"batch_size": 2}, prefill_tokens=25),
    )
    cases.forward(
        f"{name}_on_two_chips",
        model,
        ids(name),
        **fields(model, name, options=CHUNK | {"tensor_parallel_size": 2}),
    )
    if "linear_num_key_heads" in CHECKPOINTS[name][1]:
        more_chips_than_heads = CHUNK | {"tensor_parallel_size": 4}
        cases.forward(
            f"{name}_on_four_chips",
            model,
            ids(name),
            **fields(model, name, options=more_chips_than_heads),
        )
    for kind, extra in [("generate", {}), ("beams", {"num_beams": 3})]:
        settings = {"max_new_tokens": 12} | extra
        cases.generation(
            f"{name}_{kind}", model, ids(name, 20), checkpoint=name, generation=settings
        )


def add_layouts(cases: Cases, name: str) -> None:
    model = build(*CHECKPOINTS[name], name)
    config = json.loads((FOLDER / name / "config.json").read_text())
    tensors = model.state_dict()
    if name in NESTED:
        folder = NESTED[name]
        config = {"model_type": folder, "text_config": config}
        tensors = {
            key.replace("model.", "model.language_model.", 1): value
            for key, value in tensors.items()
        }
        # Other stacks, whose names end as the language model's do.
        for other in ["mtp", "model.audio_tower"]:
            tensors[f"{other}.layers.0.input_layernorm.weight"] = torch.ones(3)
    else:
        folder = f"{name}_fused"
    save_raw(folder, config, tensors)
    cases.forward(folder, model, ids(name), logits_of, **fields(model, folder))


def main() -> None:
    cases = Cases("sparse_families")
    for name in CHECKPOINTS:
        add_family(cases, name)
    for name in [*ALSO_FUSED, *NESTED]:
        add_layouts(cases, name)
    for name, (base, changes) in VARIANTS.items():
        kind, config = CHECKPOINTS[base]
        config = {"model_type": kind.config_class.model_type} | config | changes
        model = build(kind, config, base)
        cases.forward(name, model, ids(name), **fields(model, base, config=config))
    cases.write()


if __name__ == "__main__":
    main()
