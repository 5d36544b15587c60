"""Writes the goldens of LlavaNext and Gemma3 with images.

tools/oracle -m tools.goldens.image_text
"""

from typing import Any

import torch
import transformers as hf
from transformers.image_utils import load_image

from tools.goldens.decoders import BASE, CHUNK
from tools.goldens.model_cases import (
    VOCAB,
    Cases,
    Json,
    Tensors,
    at_precision,
    build,
    random_floats,
    random_ids,
    save,
    save_raw,
)

IMAGE = VOCAB - 1
TOWER = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
}
LLAVA: Json = {
    "model_type": "llava_next",
    "image_token_index": IMAGE,
    "image_grid_pinpoints": [[12, 24], [24, 12], [24, 24]],
    "text_config": BASE,
    "vision_config": TOWER | {"image_size": 12, "patch_size": 4},
}
GEMMA_TEXT = BASE | {
    "head_dim": 12,
    "sliding_window": 6,
    "sliding_window_pattern": 2,
    "query_pre_attn_scalar": 12,
}
GEMMA: Json = {
    "model_type": "gemma3",
    "mm_tokens_per_image": 9,
    "boi_token_index": IMAGE - 2,
    "eoi_token_index": IMAGE - 1,
    # Past the vocabulary, as in checkpoints whose table was not extended.
    "image_token_index": VOCAB,
    "text_config": GEMMA_TEXT,
    "vision_config": TOWER
    | {"image_size": 24, "patch_size": 4, "num_hidden_layers": 2, "vision_use_head": False},
}
SAMPLES = "models/image/testdata/"
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ 'PLACEHOLDER' if part.type == 'image' else part.text }}{% endfor %}\n{% endfor %}assistant:"
)


def save_layouts(model: Any, config: Json, name: str) -> list[str]:
    """As save_pretrained names the tensors, as the modules do, and as transformers 4.49 did."""
    save(model, name)
    modules = model.state_dict()
    save_raw(f"{name}_modules", config, modules)
    older = {
        "model.language_model.": "language_model.model.",
        "model.vision_tower.": "vision_tower.vision_model.",
        "lm_head.": "language_model.lm_head.",
        "model.": "",
    }

    def rename(key: str) -> str:
        old = next(prefix for prefix in older if key.startswith(prefix))
        return older[old] + key.removeprefix(old).removeprefix("vision_model.")

    save_raw(f"{name}_v4", config, {rename(key): value for key, value in modules.items()})
    return [name, f"{name}_modules", f"{name}_v4"]


def batch_with_images(name: str, runs: list[list[int]], token: int, gap: int = 3) -> Tensors:
    """Left-padded rows: text, then for each run that many image tokens and more text."""
    rows = []
    for index, counts in enumerate(runs):
        text = random_ids(f"{name}{index}", len(counts) + 2, 8).tolist()
        row = text[0][:gap]
        for count, after in zip(counts, text[2:], strict=True):
            row += [token] * count + after[:2]
        rows.append(row + text[1])
    length = max(map(len, rows))
    return {
        "input_ids": torch.tensor([[0] * (length - len(row)) + row for row in rows]),
        "attention_mask": torch.tensor(
            [[0] * (length - len(row)) + [1] * len(row) for row in rows]
        ),
    }


def add_llava(cases: Cases) -> None:
    mistral = LLAVA | {
        "text_config": BASE | {"model_type": "mistral", "sliding_window": 20},
        "vision_feature_layer": [0, -1],
        "multimodal_projector_bias": False,
    }
    siglip = LLAVA | {
        "vision_config": GEMMA["vision_config"]
        | {"model_type": "siglip_vision_model", "image_size": 12},
        "vision_feature_select_strategy": "full",
        "vision_feature_layer": 1,
    }
    images = {
        "pixel_values": random_floats("llava", 3, 5, 3, 12, 12),
        "image_sizes": torch.tensor([[30, 70], [41, 29], [9, 5]]),
    }
    for name, config in {
        "llava_next": LLAVA,
        "llava_next_mistral": mistral,
        "llava_next_siglip": siglip,
    }.items():
        model = build(hf.LlavaNextForConditionalGeneration, config, name)
        counts = [len(rows) for rows in model.model.get_image_features(**images).pooler_output]
        inputs = batch_with_images(name, [counts[:2], [], counts[2:]], IMAGE) | images
        common: Json = {"options": CHUNK, "prefill_tokens": inputs["input_ids"].shape[1] - 4}
        for layout in (
            save_layouts(model, config, name) if config is LLAVA else [save(model, name).name]
        ):
            cases.forward(layout, model, inputs, checkpoint=layout, **common)


def add_gemma(cases: Cases) -> None:
    model = build(hf.Gemma3ForConditionalGeneration, GEMMA, "gemma3")
    layouts = save_layouts(model, GEMMA, "gemma3")
    # An image starts a chunk, ends one, straddles an edge, or is longer than a chunk.
    for index, (gap, chunk) in enumerate([(0, 16), (7, 16), (8, 12), (3, 4)]):
        inputs = batch_with_images("gemma3", [[9, 9], [], [9]], VOCAB, gap)
        inputs |= {
            "pixel_values": random_floats("gemma3", 3, 3, 24, 24),
            "token_type_ids": (inputs["input_ids"] == VOCAB).long(),
        }
        cases.forward(
            f"gemma3_at_{gap}_in_chunks_of_{chunk}",
            model,
            inputs,
            checkpoint=layouts[index % len(layouts)],
            options=CHUNK | {"prefill_chunk_size": chunk},
            prefill_tokens=inputs["input_ids"].shape[1] - 4,
        )


def tokenizer_with(**tokens: str) -> Any:
    return hf.AutoTokenizer.from_pretrained(
        "models/text/testdata/tiny", extra_special_tokens=tokens
    )


def add_prompts(cases: Cases, name: str, model: Any, processor: Any, placeholder: str) -> None:
    """From image files and text to tokens, through transformers' processor and `generate`."""
    model.generation_config = hf.GenerationConfig(max_new_tokens=12, pad_token_id=0)
    processor.chat_template = TEMPLATE.replace("PLACEHOLDER", placeholder)
    processor.save_pretrained(save(model, name))
    prompts = [
        ("chat", "What is this?", ["landscape.jpg"]),
        ("two_images", f"Is {placeholder} like {placeholder}?", ["portrait.png", "panorama.jpg"]),
    ]
    for label, text, files in prompts:
        images = [load_image(SAMPLES + file) for file in files]
        full = text
        if label == "chat":
            content = [{"type": "image"}, {"type": "text", "text": text}]
            full = processor.apply_chat_template([{"role": "user", "content": content}])
        inputs = processor(text=full, images=images, return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        tokens = at_precision(model, torch.float32).generate(**inputs)[0, length:].tolist()
        cases.add(
            f"{name}_{label}",
            {},
            {
                "kind": "prompt",
                "checkpoint": name,
                "text": text,
                "images": [SAMPLES + file for file in files],
                "chat": label == "chat",
                "prompt_tokens": length,
                "tokens": tokens,
            },
        )


def add_real_sizes(cases: Cases) -> None:
    """The published image and patch sizes, with few and narrow layers."""
    text = {"vocab_size": 328, "max_position_embeddings": 8192}
    tower = TOWER | {"patch_size": 14, "num_hidden_layers": 2}

    tokenizer = tokenizer_with(image_token="<image>")
    config = {
        "image_token_index": tokenizer.image_token_id,
        "text_config": BASE | text,
        "vision_config": tower | {"image_size": 336},
    }
    model = build(hf.LlavaNextForConditionalGeneration, config, "llava_next_336")
    cutter = hf.LlavaNextImageProcessorPil(
        size={"shortest_edge": 336}, crop_size={"height": 336, "width": 336}
    )
    processor = hf.LlavaNextProcessor(
        cutter,
        tokenizer,
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
    )
    add_prompts(cases, "llava_next_336", model, processor, "<image>")

    tokenizer = tokenizer_with(
        boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image_soft_token>"
    )
    config = {
        f"{name}_token_index": getattr(tokenizer, f"{name}_token_id")
        for name in ["boi", "eoi", "image"]
    }
    config |= {
        "text_config": GEMMA_TEXT | text | {"sliding_window": 100, "tie_word_embeddings": False},
        "tie_word_embeddings": False,
        "vision_config": tower
        | {"image_size": 896, "num_hidden_layers": 1, "vision_use_head": False},
    }
    model = build(hf.Gemma3ForConditionalGeneration, config, "gemma3_896")
    processor = hf.Gemma3Processor(
        hf.Gemma3ImageProcessorPil(size={"height": 896, "width": 896}), tokenizer
    )
    add_prompts(cases, "gemma3_896", model, processor, "<start_of_image>")


def main() -> None:
    cases = Cases("image_text")
    for add in [add_llava, add_gemma, add_real_sizes]:
        add(cases)
    cases.write()


if __name__ == "__main__":
    main()
