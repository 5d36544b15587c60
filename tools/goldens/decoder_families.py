"""Writes the goldens of Phi-3, SmolLM3, Granite, OLMo 2, EXAONE 4 and Qwen-VL's language models.

tools/oracle -m tools.goldens.decoder_families
"""

from typing import Any

import torch
import transformers as hf

from tools.goldens.decoders import BASE, CHUNK, LLAMA3, YARN, counted, ids, stepwise
from tools.goldens.model_cases import (
    Cases,
    Json,
    Tensors,
    at_precision,
    build,
    generator,
    random_floats,
    save,
)
from tools.goldens.weight_formats import add_lora, dequantize

# The default padding ids of some of these families lie outside the tiny vocabulary.
TINY = BASE | {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
DEEP = TINY | {"num_hidden_layers": 4, "intermediate_size": 32}
BIASED = {"attention_bias": True, "mlp_bias": True}

# LongRoPE changes its frequencies once a sequence is longer than this.
BOUNDARY = 16
FACTORS = {"short_factor": [1.0, 1.2, 1.7], "long_factor": [1.5, 6.0, 30.0]}
LONG_ROPE = {
    "original_max_position_embeddings": BOUNDARY,
    "partial_rotary_factor": 0.75,
    "rope_theta": 100.0,
    "rope_scaling": {"type": "longrope", **FACTORS},
}
MULTIPLIERS = {
    "embedding_multiplier": 1.5,
    "residual_multiplier": 0.6,
    "attention_multiplier": 0.5,
    "logits_scaling": 8.0,
}
LOCAL, GLOBAL = "sliding_attention", "full_attention"

# Each is saved by transformers.
CHECKPOINTS: dict[str, tuple[Any, Json]] = {
    "phi3": (hf.Phi3ForCausalLM, TINY | LONG_ROPE),
    "smollm3": (hf.SmolLM3ForCausalLM, DEEP),
    "granite": (hf.GraniteForCausalLM, TINY | MULTIPLIERS | BIASED),
    "olmo2": (hf.Olmo2ForCausalLM, TINY | {"attention_bias": True}),
    "exaone4": (hf.Exaone4ForCausalLM, DEEP | {"head_dim": 12, "sliding_window": 6}),
}

# Configs as they are written by hand or published, each over the weights of a checkpoint above.
# One without changes is the config before transformers filled in its defaults.
VARIANTS: dict[str, tuple[str, Json]] = {
    **{f"{name}_defaults": (name, {}) for name in CHECKPOINTS},
    "phi3_window": ("phi3", {"sliding_window": 6, "rope_scaling": None}),
    "phi3_long_window": ("phi3", {"sliding_window": 6}),
    "phi3_called_yarn": ("phi3", {"rope_scaling": {"type": "yarn", **FACTORS}}),
    "phi3_factor": ("phi3", {"rope_scaling": {"rope_type": "longrope", "factor": 3.0, **FACTORS}}),
    "phi3_attention_factor": (
        "phi3",
        {"rope_scaling": {"rope_type": "longrope", "attention_factor": 0.8, **FACTORS}},
    ),
    "smollm3_interval": (
        "smollm3",
        {"no_rope_layer_interval": 2, "sliding_window": 6, "rope_scaling": YARN},
    ),
    "smollm3_window": (
        "smollm3",
        {"no_rope_layers": [0, 1, 0, 1], "use_sliding_window": True, "sliding_window": 6},
    ),
    "smollm3_layer_types": (
        "smollm3",
        {"layer_types": [LOCAL, GLOBAL, GLOBAL, LOCAL], "sliding_window": 6},
    ),
    "granite_large_epsilon": ("granite", {"rms_norm_eps": 0.1, "embedding_multiplier": 12}),
    "olmo2_large_epsilon": ("olmo2", {"rms_norm_eps": 0.1, "rope_theta": 5e5}),
    "exaone4_pattern": ("exaone4", {"sliding_window_pattern": 2}),
    "exaone4_letters": (
        "exaone4",
        {
            "sliding_window_pattern": "LLG",
            "layer_types": [LOCAL, LOCAL, GLOBAL, LOCAL],
            "rope_theta": 1e6,
            "rope_scaling": {"rope_type": "llama3", **LLAMA3},
        },
    ),
    "exaone4_no_window": (
        "exaone4",
        {"sliding_window": None, "sliding_window_pattern": None, "layer_types": [GLOBAL] * 4},
    ),
}

MULTI_AXIS: dict[str, tuple[Any, Json]] = {
    "qwen2_vl_text": (
        hf.Qwen2VLTextModel,
        TINY
        | {
            "num_attention_heads": 2,
            "rope_theta": 50.0,
            "rope_scaling": {"type": "mrope", "mrope_section": [2, 3, 3]},
        },
    ),
    "qwen3_vl_text": (
        hf.Qwen3VLTextModel,
        TINY
        | {
            "head_dim": 16,
            "rope_theta": 50.0,
            "rope_scaling": {"mrope_section": [5, 2, 1], "mrope_interleaved": True},
        },
    ),
}

COMMON: Json = {"options": CHUNK, "prefill_tokens": 17}


def model_named(name: str) -> Any:
    return build(*CHECKPOINTS[name], name)


def left_padded(name: str, *paddings: int, length: int = 24) -> Tensors:
    mask = torch.arange(length) >= torch.tensor(paddings)[:, None]
    return ids(name, length, len(paddings)) | {"attention_mask": mask.long()}


def add_families(cases: Cases) -> None:
    for name in CHECKPOINTS:
        model = model_named(name)
        save(model, name)
        cases.forward(name, model, ids(name, rows=2), checkpoint=name, **COMMON)
        cases.forward(
            f"{name}_left_padding",
            model,
            left_padded(name, 11, 0, 16, length=40),
            counted,
            checkpoint=name,
            options=CHUNK | {"batch_size": 2},
            prefill_tokens=35,
        )
        cases.forward(
            f"{name}_w4_on_two_chips",
            dequantize(model_named(name), bits=4, group=128),
            ids(name),
            checkpoint=name,
            options=CHUNK
            | {"quantization": "w4a16", "quantization_method": "absmax", "tensor_parallel_size": 2},
            prefill_tokens=17,
        )
        cases.generation(
            f"{name}_generate",
            model,
            ids(name, 20),
            checkpoint=name,
            generation={"max_new_tokens": 12},
        )
    for name, (base, changes) in VARIANTS.items():
        kind, config = CHECKPOINTS[base]
        config = {"model_type": base} | config | changes
        model = build(kind, config, base)
        cases.forward(name, model, ids(name), checkpoint=base, config=config, **COMMON)
    cases.forward(
        "granite_inputs_embeds",
        model_named("granite"),
        {"inputs_embeds": random_floats("granite", 1, 24, 32)},
        checkpoint="granite",
        options={"use_inputs_embeds": True},
        prefill_tokens=20,
    )
    adapter = {"r": 2, "lora_alpha": 4, "target_modules": "all-linear"}
    add_lora(cases, model_named("phi3"), "phi3", {"lora_phi3": adapter})


def add_long_rope(cases: Cases) -> None:
    model = model_named("phi3")
    for length in [7, BOUNDARY - 1, BOUNDARY, BOUNDARY + 1]:
        cases.forward(
            f"phi3_prompt_{length}",
            model,
            ids("boundary"),
            stepwise(length),
            checkpoint="phi3",
            options=CHUNK,
            prefill_tokens=length,
        )
    cases.forward(
        "phi3_within_the_short_context",
        model,
        ids("short", BOUNDARY),
        checkpoint="phi3",
        options=CHUNK | {"max_seq_len": BOUNDARY},
        prefill_tokens=9,
    )

    def alone(model: Any, inputs: Tensors) -> Any:
        """transformers would give a short row the frequencies of the batch's longest."""
        masks = inputs["attention_mask"].split(1)
        rows = zip(inputs["input_ids"].split(1), masks, strict=True)
        return torch.cat([counted(model, {"input_ids": x, "attention_mask": m}) for x, m in rows])

    cases.forward(
        "phi3_short_row_beside_a_long_one",
        model,
        left_padded("mixed", 0, 24 - BOUNDARY),
        alone,
        checkpoint="phi3",
        options=CHUNK,
        prefill_tokens=20,
    )

    # At the boundary Phi-3's `generate` drops its cache, to compute it again with the long factors.
    # transformers 5.17 then feeds only the last token, and so loses the prompt. Without a cache it
    # gives what was meant.
    exact = at_precision(model, torch.float64)
    for name, lengths, extra in [
        ("greedy", [9, BOUNDARY, 14], {}),
        ("beams", [11], {"num_beams": 3}),
    ]:
        settings = {"max_new_tokens": 16} | extra
        exact.generation_config = hf.GenerationConfig(**settings, pad_token_id=0, use_cache=False)
        inputs = left_padded(name, *(BOUNDARY - length for length in lengths), length=BOUNDARY)
        tokens = [
            exact.generate(row[None, -length:])[0, length:].tolist()
            for row, length in zip(inputs["input_ids"], lengths, strict=True)
        ]
        cases.add(
            f"phi3_{name}_across_the_boundary",
            inputs,
            {
                "kind": "generation",
                "tokens": tokens,
                "checkpoint": "phi3",
                "generation": settings,
                "options": CHUNK,
            },
        )


def add_multi_axis(cases: Cases) -> None:
    def states(model: Any, inputs: Tensors) -> Any:
        return model(**inputs).last_hidden_state

    for name, (kind, config) in MULTI_AXIS.items():
        model = build(kind, config, name)
        save(model, name)
        common = COMMON | {"checkpoint": name, "output": "last_hidden_state"}
        positions = torch.randint(60, (3, 2, 24), generator=generator(name))
        inputs = ids(name, rows=2) | {"position_ids": positions}
        cases.forward(name, model, inputs, states, **common)
        config = config | {"model_type": name, "architectures": [kind.__name__]}
        cases.forward(f"{name}_one_axis", model, ids(name), states, config=config, **common)


def main() -> None:
    cases = Cases("decoder_families")
    for add in [add_families, add_long_rope, add_multi_axis]:
        add(cases)
    cases.write()


if __name__ == "__main__":
    main()
