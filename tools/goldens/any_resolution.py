"""Writes the goldens of Qwen-VL, Idefics3 and Gemma3's pan-and-scan, whose images have any size.

tools/oracle -m tools.goldens.any_resolution
"""

from typing import Any
from unittest import mock

import torch
import transformers as hf
from transformers.image_utils import load_image
from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil

from tools.goldens.decoders import BASE, CHUNK
from tools.goldens.image_text import (
    GEMMA,
    GEMMA_TEXT,
    IMAGE,
    SAMPLES,
    TEMPLATE,
    TOWER,
    batch_with_images,
    tokenizer_with,
)
from tools.goldens.model_cases import (
    Cases,
    Json,
    Tensors,
    at_precision,
    build,
    random_floats,
    save,
    save_raw,
)

QWEN_IDS = {"image_token_id": IMAGE, "video_token_id": IMAGE - 1}
QWEN2_TEXT = BASE | {
    "rope_theta": 50.0,
    "rope_scaling": {"type": "mrope", "mrope_section": [1, 2, 1]},
}
QWEN_TOWER = {"depth": 3, "num_heads": 2, "patch_size": 2}

# The configs are laid out as the published ones are.
QWEN: dict[str, tuple[Any, Json]] = {
    "qwen2_vl": (
        hf.Qwen2VLForConditionalGeneration,
        QWEN2_TEXT
        | {"vision_config": QWEN_TOWER | {"embed_dim": 16, "hidden_size": 32, "mlp_ratio": 2}},
    ),
    "qwen2_5_vl": (
        hf.Qwen2_5_VLForConditionalGeneration,
        QWEN2_TEXT
        | {
            "tie_word_embeddings": True,
            "sliding_window": 4,
            "use_sliding_window": False,
            "vision_config": QWEN_TOWER
            | {
                "hidden_size": 16,
                "intermediate_size": 24,
                "out_hidden_size": 32,
                "in_chans": 3,
                "window_size": 8,
                "fullatt_block_indexes": [1],
            },
        },
    ),
    "qwen3_vl": (
        hf.Qwen3VLForConditionalGeneration,
        {
            "text_config": BASE
            | {
                "num_hidden_layers": 3,
                "head_dim": 12,
                "rope_theta": 50.0,
                "rope_scaling": {
                    "rope_type": "default",
                    "mrope_section": [3, 2, 1],
                    "mrope_interleaved": True,
                },
            },
            "vision_config": QWEN_TOWER
            | {
                "model_type": "qwen3_vl",
                "hidden_size": 16,
                "intermediate_size": 24,
                "out_hidden_size": 32,
                "num_position_embeddings": 25,
                "deepstack_visual_indexes": [0, 1],
            },
        },
    ),
}
IDEFICS: Json = {
    "image_token_id": IMAGE,
    "pad_token_id": 0,
    "scale_factor": 2,
    "text_config": BASE | {"model_type": "llama"},
    # With a side of 8 patches, transformers finds the same positions in 16 bits as in 32.
    "vision_config": TOWER | {"num_hidden_layers": 2, "image_size": 16, "patch_size": 2},
}

# The tiny tokenizer, with room for special tokens.
PROMPT_TEXT = {"vocab_size": 328, "max_position_embeddings": 2048}


def qwen_inputs(name: str, rows: list[list[tuple[int, int]]]) -> Tensors:
    """`rows` has the height and width, in tokens, of each row's images."""
    grids = torch.tensor([[1, 2 * h, 2 * w] for row in rows for h, w in row])
    inputs = batch_with_images(name, [[h * w for h, w in row] for row in rows], IMAGE)
    return inputs | {
        "pixel_values": random_floats(name, int(grids.prod(-1).sum()), 24),
        "image_grid_thw": grids,
        "mm_token_type_ids": (inputs["input_ids"] == IMAGE).long(),
    }


def add_forward(
    cases: Cases, name: str, checkpoint: str, model: Any, inputs: Tensors, decoded: int = 4
) -> None:
    prefilled = inputs["input_ids"].shape[1] - decoded
    cases.forward(
        name, model, inputs, checkpoint=checkpoint, options=CHUNK, prefill_tokens=prefilled
    )


def add_qwen(cases: Cases) -> None:
    for name, (kind, fields) in QWEN.items():
        config = {"model_type": name} | QWEN_IDS | fields
        model = build(kind, config, name)
        save(model, name)
        # Neither the windows nor the chunks divide these, and the last needs the second graph.
        batch = qwen_inputs(name, [[(3, 5), (1, 1), (4, 1)], [], [(7, 10)]])
        add_forward(cases, name, name, model, batch)
        if name == "qwen2_vl":
            continue

        # The other layouts of the config and of the tensors. The second image is decoded.
        tensors = model.state_dict()
        if config.get("tie_word_embeddings"):
            del tensors["lm_head.weight"]
        save_raw(f"{name}_modules", config, tensors)
        inputs = qwen_inputs(name, [[(5, 2), (2, 3)]])
        add_forward(cases, f"{name}_modules", f"{name}_modules", model, inputs, decoded=18)

        length = inputs["input_ids"].shape[1]
        positions = torch.arange(3 * length).view(3, 1, length) * 7 % 23
        add_forward(cases, f"{name}_positions", name, model, inputs | {"position_ids": positions})
        cases.generation(
            f"{name}_generation",
            model,
            qwen_inputs(name, [[(2, 6)], [(3, 1), (1, 2)]]),
            checkpoint=name,
            options=CHUNK,
            generation={"max_new_tokens": 8, "suppress_tokens": [IMAGE - 1, IMAGE]},
        )

    model = build(QWEN["qwen3_vl"][0], QWEN_IDS | QWEN["qwen3_vl"][1], "qwen3_vl")
    cases.forward(
        "qwen3_vl_inputs_embeds",
        model,
        {"inputs_embeds": random_floats("qwen3_vl", 1, 11, 32)},
        checkpoint="qwen3_vl",
        options=CHUNK,
        prefill_tokens=9,
    )


def idefics_inputs(name: str, size: int, tokens: int) -> Tensors:
    """Rows of three tiles, none and one. Tiles of zeros fill the rows."""
    pixels = random_floats(name, 3, 3, 3, size, size)
    pixels[1] = pixels[2, 1:] = 0
    text = batch_with_images(name, [[tokens] * 3, [], [tokens]], IMAGE)
    return text | {"pixel_values": pixels}


def add_idefics(cases: Cases) -> None:
    model = build(hf.Idefics3ForConditionalGeneration, IDEFICS, "idefics3")
    save(model, "idefics3")
    inputs = idefics_inputs("idefics3", 16, 16)
    mask = torch.zeros(3, 3, 16, 16, dtype=torch.bool)
    mask[0, 0] = mask[0, 1, :7] = mask[0, 2, :, :3] = mask[2, 0, :10, :8] = True
    add_forward(cases, "idefics3", "idefics3", model, inputs | {"pixel_attention_mask": mask})
    small = idefics_inputs("idefics3", 13, 9)
    add_forward(cases, "idefics3_small_tiles", "idefics3", model, small, decoded=12)

    model = build(hf.SmolVLMForConditionalGeneration, IDEFICS | {"scale_factor": 4}, "smolvlm")
    save(model, "smolvlm")
    add_forward(cases, "smolvlm", "smolvlm", model, idefics_inputs("smolvlm", 16, 4))


def add_prompts(
    cases: Cases, name: str, model: Any, processor: Any, placeholder: str, **settings: Any
) -> None:
    """From image files and text to tokens. Each case also keeps the ids of its expanded prompt."""
    model.generation_config = hf.GenerationConfig(max_new_tokens=12, pad_token_id=0)
    processor.chat_template = TEMPLATE.replace("PLACEHOLDER", placeholder)
    processor.save_pretrained(save(model, name))
    two = f"Is {placeholder} like {placeholder}?"
    for label, text, files in [
        ("chat", "What is this?", ["landscape.jpg"]),
        ("two_images", two, ["portrait.png", "panorama.jpg"]),
    ]:
        paths = [SAMPLES + file for file in files]
        full = text
        if label == "chat":
            content = [{"type": "image"}, {"type": "text", "text": text}]
            full = processor.apply_chat_template([{"role": "user", "content": content}])
        images = [load_image(path) for path in paths]
        inputs = processor(text=full, images=images, return_tensors="pt", **settings)
        length = inputs["input_ids"].shape[1]
        tokens = at_precision(model, torch.float32).generate(**inputs)[0, length:].tolist()
        fields = {"kind": "prompt", "checkpoint": name, "text": text, "images": paths}
        cases.add(
            f"{name}_{label}",
            {"input_ids": inputs["input_ids"].int()},
            fields | {"chat": label == "chat", "prompt_tokens": length, "tokens": tokens},
        )


def add_qwen_prompts(cases: Cases) -> None:
    tokenizer = tokenizer_with(
        image_token="<|image_pad|>",
        video_token="<|video_pad|>",
        vision_start_token="<|vision_start|>",
        vision_end_token="<|vision_end|>",
    )
    ids = {"image_token_id": tokenizer.image_token_id, "video_token_id": tokenizer.video_token_id}
    # The patches, the windows, the table of positions and the limits have their published sizes.
    for name, processor_class, tower, (least, most) in [
        (
            "qwen2_5_vl",
            hf.Qwen2_5_VLProcessor,
            {"patch_size": 14, "window_size": 112},
            (3136, 12845056),
        ),
        (
            "qwen3_vl",
            hf.Qwen3VLProcessor,
            {"patch_size": 16, "num_position_embeddings": 2304},
            (65536, 16777216),
        ),
    ]:
        kind, fields = QWEN[name]
        config = fields | ids | {"tie_word_embeddings": False}
        config["vision_config"] = fields["vision_config"] | tower
        if name == "qwen3_vl":
            config["text_config"] = fields["text_config"] | PROMPT_TEXT
        else:
            config |= PROMPT_TEXT
        size = {"shortest_edge": least, "longest_edge": most}
        cutter = hf.Qwen2VLImageProcessorPil(size=size, patch_size=tower["patch_size"])
        # A video processor would need torchvision, so the processor does without one.
        with mock.patch.object(processor_class, "check_argument_for_proper_class"):
            processor = processor_class(cutter, tokenizer)
        with mock.patch.object(
            processor_class, "get_attributes", return_value=["image_processor", "tokenizer"]
        ):
            model = build(kind, config, f"{name}_files")
            placeholder = "<|vision_start|><|image_pad|><|vision_end|>"
            add_prompts(cases, f"{name}_files", model, processor, placeholder)


def add_idefics_prompts(cases: Cases) -> None:
    cutter = Idefics3ImageProcessorPil(
        size={"longest_edge": 36}, max_image_size={"longest_edge": 12}
    )
    processor = hf.Idefics3Processor(cutter, tokenizer_with(), image_seq_len=9)
    config = IDEFICS | {
        "image_token_id": processor.image_token_id,
        "text_config": IDEFICS["text_config"] | PROMPT_TEXT,
    }
    model = build(hf.Idefics3ForConditionalGeneration, config, "idefics3_files")
    add_prompts(cases, "idefics3_files", model, processor, "<image>")


def add_pan_and_scan(cases: Cases) -> None:
    tokenizer = tokenizer_with(
        boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image_soft_token>"
    )
    config = GEMMA | {
        f"{name}_token_index": getattr(tokenizer, f"{name}_token_id")
        for name in ["boi", "eoi", "image"]
    }
    untied = {"tie_word_embeddings": False}
    config |= untied | {"text_config": GEMMA_TEXT | PROMPT_TEXT | untied | {"sliding_window": 40}}
    model = build(hf.Gemma3ForConditionalGeneration, config, "gemma3_pan_and_scan")
    # transformers' processor takes these from its caller only, and npukit from the saved settings.
    settings = {"do_pan_and_scan": True, "pan_and_scan_min_crop_size": 240}
    cutter = hf.Gemma3ImageProcessorPil(size={"height": 24, "width": 24}, **settings)
    processor = hf.Gemma3Processor(cutter, tokenizer, image_seq_length=9)
    add_prompts(cases, "gemma3_pan_and_scan", model, processor, "<start_of_image>", **settings)


def main() -> None:
    cases = Cases("any_resolution")
    for add in [add_qwen, add_idefics, add_qwen_prompts, add_idefics_prompts, add_pan_and_scan]:
        add(cases)
    cases.write()


if __name__ == "__main__":
    main()
