"""Writes the golden of SmolVLM's published checkpoint, which a hub-tagged test downloads.

tools/oracle -m tools.goldens.published_image_text
"""

import torch
import transformers as hf
from transformers.image_utils import load_image
from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil

from tools.goldens.model_cases import Cases

HUB_ID = "HuggingFaceTB/SmolVLM-256M-Instruct"
IMAGE = "models/image/testdata/landscape.jpg"
TEXT = "Describe this image in detail."
NEW_TOKENS = 32


def main() -> None:
    # AutoProcessor would need torchvision.
    settings, _ = hf.Idefics3Processor.get_processor_dict(HUB_ID)
    processor = hf.Idefics3Processor(
        Idefics3ImageProcessorPil.from_pretrained(HUB_ID),
        hf.AutoTokenizer.from_pretrained(HUB_ID),
        image_seq_len=settings["image_seq_len"],
        chat_template=settings["chat_template"],
    )
    content = [{"type": "image"}, {"type": "text", "text": TEXT}]
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True
    )
    inputs = processor(text=prompt, images=[load_image(IMAGE)], return_tensors="pt")
    length = inputs["input_ids"].shape[1]
    model = hf.AutoModelForImageTextToText.from_pretrained(HUB_ID, dtype=torch.float32)
    tokens = model.generate(**inputs, max_new_tokens=NEW_TOKENS)[0, length:].tolist()
    cases = Cases("published_image_text")
    cases.add(
        "smolvlm_256m",
        {},
        {
            "kind": "prompt",
            "model": HUB_ID,
            "text": TEXT,
            "images": [IMAGE],
            "chat": True,
            "max_new_tokens": NEW_TOKENS,
            "prompt_tokens": length,
            "tokens": tokens,
            "reply": processor.decode(tokens, skip_special_tokens=True),
        },
    )
    cases.write()


if __name__ == "__main__":
    main()
