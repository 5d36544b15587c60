"""Writes the goldens of the decoder-only architectures and their configs.

tools/oracle -m tools.goldens.decoders
"""

import json
from typing import Any

import torch
import transformers as hf

from tools.goldens.midm import Midm
from tools.goldens.model_cases import (
    FOLDER,
    VOCAB,
    Cases,
    Compute,
    Json,
    Tensors,
    build,
    random_floats,
    random_ids,
    save,
    save_raw,
    sharpen,
)

BASE = {
    "vocab_size": VOCAB,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 320,
}
LLAMA = BASE | {"model_type": "llama", "num_attention_heads": 8, "head_dim": 16}
GPT2 = {
    "model_type": "gpt2",
    "vocab_size": VOCAB,
    "n_embd": 32,
    "n_head": 4,
    "n_layer": 2,
    "n_positions": 264,
}
GEMMA3 = BASE | {"model_type": "gemma3_text", "head_dim": 12, "num_hidden_layers": 3}
LOCAL = {"sliding_window": 6, "query_pre_attn_scalar": 20}
LLAMA3 = {
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 80}
CHUNK = {"prefill_chunk_size": 8, "kvcache_block_size": 4}

# Each is saved by transformers, and checked with its head and without.
ARCHITECTURES: dict[str, tuple[Any, Json]] = {
    "llama": (hf.LlamaForCausalLM, LLAMA),
    "llama_tied_biased": (
        hf.LlamaForCausalLM,
        BASE | {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True},
    ),
    "gpt2": (hf.GPT2LMHeadModel, GPT2),
    "mistral": (hf.MistralForCausalLM, BASE | {"sliding_window": 6}),
    "gemma": (hf.GemmaForCausalLM, BASE | {"head_dim": 12, "num_key_value_heads": 1}),
    "gemma2": (
        hf.Gemma2ForCausalLM,
        BASE
        | LOCAL
        | {"head_dim": 12, "attn_logit_softcapping": 1.0, "attn_implementation": "eager"},
    ),
    "gemma3_text": (hf.Gemma3ForCausalLM, GEMMA3 | LOCAL | {"sliding_window_pattern": 2}),
    "qwen2": (hf.Qwen2ForCausalLM, BASE),
    "qwen3": (hf.Qwen3ForCausalLM, BASE | {"head_dim": 12}),
}

# Configs as they are found in published files, each over the weights of an architecture above.
VARIANTS: dict[str, tuple[str, Json]] = {
    "rope_linear_type": ("llama", {"rope_scaling": {"type": "linear", "factor": 4.0}}),
    "rope_llama3": (
        "llama",
        {"rope_theta": 5e5, "rope_scaling": {"rope_type": "llama3", **LLAMA3}},
    ),
    "rope_parameters_flat": (
        "llama",
        {"rope_parameters": {"rope_type": "llama3", "rope_theta": 100.0, **LLAMA3}},
    ),
    "rope_yarn": ("llama", {"rope_scaling": YARN}),
    "rope_yarn_tuned": (
        "llama",
        {
            "rope_scaling": YARN
            | {
                "beta_fast": 8,
                "beta_slow": 2,
                "mscale": 2.0,
                "mscale_all_dim": 0.5,
                "truncate": False,
            }
        },
    ),
    "nulls": ("llama", {"rope_scaling": None, "pad_token_id": None, "sliding_window": None}),
    "large_epsilon": ("llama", {"rms_norm_eps": 0.1, "hidden_act": "gelu"}),
    "gpt2_scaling": (
        "gpt2",
        {
            "scale_attn_by_inverse_layer_idx": True,
            "scale_attn_weights": False,
            "n_inner": None,
            "activation_function": "relu",
        },
    ),
    "mistral_no_window": ("mistral", {"sliding_window": None}),
    "qwen2_window_unused": ("qwen2", {"sliding_window": 6, "max_window_layers": 0}),
    "qwen2_window": (
        "qwen2",
        {"sliding_window": 6, "use_sliding_window": True, "max_window_layers": 1},
    ),
    "gemma3_all_full": ("gemma3_text", {"layer_types": ["full_attention"] * 3}),
    "gemma3_global_scaling": (
        "gemma3_text",
        {
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
            "rope_local_base_freq": 50.0,
            "rope_theta": 1000.0,
            "final_logit_softcapping": 2.0,
            "attn_logit_softcapping": 1.0,
        },
    ),
    "gemma3_rope_by_layer": (
        "gemma3_text",
        {
            "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
            "rope_parameters": {
                "full_attention": YARN | {"rope_theta": 300.0},
                "sliding_attention": {"rope_type": "default", "rope_theta": 20.0},
            },
        },
    ),
}


def model_named(name: str) -> Any:
    return build(*ARCHITECTURES[name], name)


def ids(name: str, length: int = 24, rows: int = 1) -> Tensors:
    return {"input_ids": random_ids(name, rows, length)}


def hidden_states(model: Any, inputs: Tensors) -> Any:
    return model.base_model(**inputs).last_hidden_state


def counted(model: Any, inputs: Tensors) -> Any:
    """The logits with positions that skip the padding, as `generate` counts them."""
    positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
    return model(**inputs, position_ids=positions).logits


def stepwise(prefill: int) -> Compute:
    """The logits through a cache, whose keys keep the frequencies of the step that made them."""

    def compute(model: Any, inputs: Tensors) -> Any:
        tokens = inputs["input_ids"]
        outputs = [model(tokens[:, :prefill], use_cache=True)]
        for token in tokens[:, prefill:].split(1, dim=1):
            outputs.append(model(token, past_key_values=outputs[-1].past_key_values))
        return torch.cat([output.logits for output in outputs], dim=1)

    return compute


def add_architectures(cases: Cases) -> None:
    common: Json = {"options": CHUNK, "prefill_tokens": 17}
    for name in ARCHITECTURES:
        model = model_named(name)
        folder = save(model, name, torch.float32 if name == "qwen2" else torch.bfloat16)
        cases.forward(name, model, ids(name, rows=2), checkpoint=name, **common)
        config = json.loads((folder / "config.json").read_text())
        config["architectures"] = [type(model.base_model).__name__]
        cases.forward(
            f"{name}_headless",
            model,
            ids(name),
            hidden_states,
            checkpoint=name,
            config=config,
            output="last_hidden_state",
            **common,
        )
    for name, (base, changes) in VARIANTS.items():
        kind, config = ARCHITECTURES[base]
        config = {"model_type": base} | config | changes
        cases.forward(
            name, build(kind, config, base), ids(name), checkpoint=base, config=config, **common
        )
    # Geometry only: every layer slides, by the default window of 4096.
    model = build(hf.Gemma3ForCausalLM, GEMMA3, "gemma3_text")
    cases.forward(
        "gemma3_defaults", model, ids("defaults"), checkpoint="gemma3_text", config=GEMMA3, **common
    )


def add_unported(cases: Cases) -> None:
    """EXAONE is Llama under other names. Mi:dm is checked against midm.py."""
    rope = {"rope_theta": 5e5, "rope_scaling": {"rope_type": "llama3", **LLAMA3}}
    llama = build(hf.LlamaForCausalLM, BASE | rope | {"rms_norm_eps": 0.05}, "exaone")
    names = {
        "model.embed_tokens": "transformer.wte",
        "model.layers": "transformer.h",
        "model.norm": "transformer.ln_f",
        "input_layernorm": "ln_1",
        "post_attention_layernorm": "ln_2",
        "self_attn": "attn.attention",
        "o_proj": "out_proj",
        "gate_proj": "c_fc_0",
        "up_proj": "c_fc_1",
        "down_proj": "c_proj",
    }
    tensors = llama.state_dict()
    for old, new in names.items():
        tensors = {key.replace(old, new): value for key, value in tensors.items()}
    config = {key: value for key, value in (BASE | rope).items() if key != "num_hidden_layers"}
    config |= {
        "model_type": "exaone",
        "num_layers": 2,
        "layer_norm_epsilon": 0.05,
        "activation_function": "silu",
        "tie_word_embeddings": False,
    }
    save_raw("exaone", config, tensors)

    config = GPT2 | {
        "model_type": "midm-bitext-S",
        "n_inner": 48,
        "activation_function": "swiglu",
        "normalization_type": "layernorm1p",
        "use_absolute_position_embedding": False,
        "use_rotary_position_embedding": True,
        "rotary_percentage": 0.5,
        "scale_attn_by_inverse_layer_idx": True,
        "tie_word_embeddings": False,
    }
    midm = sharpen(Midm(config), "midm")
    save_raw("midm", config, midm.state_dict())

    config = config | {"scale_qk_by_inverse_layer_idx": True}
    undivided = sharpen(Midm(config), "midm")
    cases.forward(
        "midm_scale_qk", undivided, ids("midm"), checkpoint="midm", config=config, prefill_tokens=17
    )

    def without_head(model: Any, inputs: Tensors) -> Any:
        model.lm_head = torch.nn.Identity()
        return model(**inputs).logits

    for name, model in {"exaone": llama, "midm": midm}.items():
        cases.forward(name, model, ids(name), checkpoint=name, options=CHUNK, prefill_tokens=17)
        cases.forward(
            f"{name}_headless",
            model,
            ids(name),
            without_head,
            checkpoint=name,
            options={"output": "hidden_states"},
            output="last_hidden_state",
        )


def add_edges(cases: Cases) -> None:
    for name in ["llama", "gpt2"]:
        for length in [1, 127, 128, 129, 256]:
            cases.forward(
                f"{name}_prompt_{length}",
                model_named(name),
                ids(name, length + 2),
                checkpoint=name,
                prefill_tokens=length,
            )
    cases.forward(
        "last_chunk_passes_the_end",
        model_named("gpt2"),
        ids("end", 264),
        checkpoint="gpt2",
        prefill_tokens=263,
    )
    for name in ["mistral", "gemma3_text"]:
        model = model_named(name)
        wide = {"prefill_chunk_size": 16, "kvcache_block_size": 2}
        cases.forward(
            f"{name}_padding_beside_window",
            model,
            ids(name, 40),
            checkpoint=name,
            options=wide,
            prefill_tokens=33,
        )
        narrow = {"prefill_chunk_size": 2, "kvcache_block_size": 1}
        cases.forward(
            f"{name}_decode_past_window",
            model,
            ids(name, 20),
            checkpoint=name,
            options=narrow,
            prefill_tokens=4,
        )

    config = LLAMA | {
        "max_position_embeddings": 12,
        "rope_scaling": {"type": "dynamic", "factor": 3.0},
    }
    for length in [9, 19]:
        cases.forward(
            f"rope_dynamic_{length}",
            build(hf.LlamaForCausalLM, config, "llama"),
            ids("dynamic"),
            stepwise(length),
            checkpoint="llama",
            config=config,
            options=CHUNK,
            prefill_tokens=length,
        )


def add_inputs(cases: Cases) -> None:
    common: Json = {"options": CHUNK | {"batch_size": 2}, "prefill_tokens": 17}
    mask = torch.ones(3, 24, dtype=torch.int64)
    mask[0, :11] = mask[2, :16] = 0
    holes = torch.ones(1, 24, dtype=torch.int64)
    holes[0, [3, 12, 13, 18]] = 0

    for name in ["llama", "gpt2", "gemma3_text"]:
        model = model_named(name)
        cases.forward(
            f"{name}_left_padding",
            model,
            ids(name, rows=3) | {"attention_mask": mask},
            counted,
            checkpoint=name,
            **common,
        )
        explicit = {"attention_mask": holes, "position_ids": 3 * torch.arange(24)[None] + 5}
        cases.forward(
            f"{name}_mask_and_positions", model, ids(name) | explicit, checkpoint=name, **common
        )
        on_host: Json = {
            "checkpoint": name,
            "options": {"use_inputs_embeds": True},
            "prefill_tokens": 20,
        }
        embeds = random_floats(name, 1, 24, 32)
        cases.forward(f"{name}_inputs_embeds", model, {"inputs_embeds": embeds}, **on_host)
        cases.forward(f"{name}_table_on_host", model, ids(name), **on_host)
    model = model_named("llama")
    far = {"position_ids": torch.arange(24)[None] + 3000}
    cases.forward("far_positions", model, ids("far") | far, checkpoint="llama", **common)
    del model.model.layers[1:]
    model.config.num_hidden_layers = 1
    cases.forward(
        "first_layer_only",
        model,
        ids("first"),
        checkpoint="llama",
        options={"num_hidden_layers": 1},
        prefill_tokens=20,
    )


def add_generations(cases: Cases) -> None:
    model = model_named("llama")
    inputs = ids("generate", 9, rows=2) | {
        "attention_mask": torch.tensor([[1] * 9, [0] * 4 + [1] * 5])
    }
    settings: dict[str, Json] = {
        "greedy": {},
        "several_eos": {"eos_token_id": list(range(20, 32)), "min_new_tokens": 3},
        "banned": {
            "no_repeat_ngram_size": 1,
            "suppress_tokens": list(range(40)),
            "begin_suppress_tokens": list(range(40, 80)),
            "bad_words_ids": [[50], [60, 61]],
        },
        "penalty": {"repetition_penalty": 1.8},
        "beams": {"num_beams": 3, "eos_token_id": list(range(20, 26))},
    }
    for name, extra in settings.items():
        # transformers counts padding as history, so those rules are compared on a full row.
        rows = {k: v[:1] for k, v in inputs.items()} if name in ("banned", "penalty") else inputs
        cases.generation(
            f"generate_{name}",
            model,
            rows,
            checkpoint="llama",
            generation={"max_new_tokens": 20} | extra,
        )
    beams = {"max_new_tokens": 24, "num_beams": 4}
    cases.generation(
        "generate_beams_in_a_window",
        model_named("gemma3_text"),
        inputs,
        checkpoint="gemma3_text",
        generation=beams,
        options=CHUNK,
    )


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    cases = Cases("decoders")
    for add in [add_architectures, add_unported, add_edges, add_inputs, add_generations]:
        add(cases)
    cases.write()


if __name__ == "__main__":
    main()
