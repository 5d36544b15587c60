"""Writes the goldens of published checkpoints, which the hub-tagged tests download.

    tools/oracle -m tools.goldens.published

To stay small, a golden keeps every STRIDE-th logit of each row.
"""

from typing import Any

import torch
import transformers as hf

from tools.goldens.model_cases import Cases, Json, worst_row_error

STRIDE = 61
DECODED = 2
ARTICLE = (
    "The town of Aldermoor opened its first tidal power station on Tuesday, after six years of "
    "building work and two of argument. The station has twelve turbines, set in a wall across the "
    "old harbour, and should supply about nine thousand homes. The council borrowed forty million "
    "pounds to pay for it and expects to clear the debt within twenty years. Fishing crews opposed "
    "the plan at first, because the wall closed their shortest way to the sea, but most withdrew "
    "their complaints when a lock was added at the northern end. Engineers will watch the turbines "
    "through the winter, when storms carry sand and weed into the bay. Biologists are counting the "
    "seals and wading birds that feed on the mud behind the wall, and will report in the spring. "
    "If the numbers hold, a second station may follow at the mouth of the river. Electricity bills "
    "will not fall at once, the council warned, since the first profits must repay the loan. "
    "Schools have been invited to tour the control room, which shows each turbine on a large "
    "screen. Three other coastal towns have already asked to see the drawings and the accounts. "
    "A ferry company says that calmer water has made its morning crossing four minutes shorter."
)
DECODERS = {"gpt2": "openai-community/gpt2", "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct"}


def add_prompt(cases: Cases, name: str, hub_id: str, model: Any, text: str, **fields: Any) -> None:
    tokenizer = hf.AutoTokenizer.from_pretrained(hub_id)
    if fields.get("chat"):
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], add_generation_prompt=True, return_tensors="pt"
        )
    else:
        inputs = tokenizer(text, return_tensors="pt")
    length = inputs["input_ids"].shape[1]
    limit: Json = {key: fields[key] for key in ["max_new_tokens"] if key in fields}
    tokens = model.generate(**inputs, **limit)[
        0, 1 if model.config.is_encoder_decoder else length :
    ].tolist()
    reply = tokenizer.decode(tokens, skip_special_tokens=True)
    cases.add(
        name,
        {},
        {
            "kind": "prompt",
            "model": hub_id,
            "text": text,
            "prompt_tokens": length,
            "tokens": tokens,
            "reply": reply,
            **fields,
        },
    )


def add_decoder(cases: Cases, name: str, hub_id: str) -> None:
    def load(dtype: Any) -> Any:
        return hf.AutoModelForCausalLM.from_pretrained(hub_id, dtype=dtype)

    model = load(torch.float32)
    add_prompt(
        cases, f"{name}_greedy", hub_id, model, "A neural processing unit is", max_new_tokens=32
    )
    if name == "smollm2":
        add_prompt(
            cases,
            f"{name}_chat",
            hub_id,
            model,
            "Why is the sea salty?",
            max_new_tokens=32,
            chat=True,
        )

    # The model is causal, so one pass gives the rows of every prompt length.
    ids = hf.AutoTokenizer.from_pretrained(hub_id)(ARTICLE * 2, return_tensors="pt")["input_ids"][
        :, : 256 + DECODED
    ]
    types = {"exact": torch.float64, "bf16": torch.bfloat16, "fp16": torch.float16}
    with torch.no_grad():
        logits = {key: load(dtype)(ids).logits[..., ::STRIDE] for key, dtype in types.items()}
    noise = {key: worst_row_error(logits[key], logits["exact"]) for key in ["bf16", "fp16"]}
    for length in [1, 127, 128, 129, 256]:
        case = f"{name}_prompt_{length}"
        cases.tensors[f"{case}/expected"] = logits["exact"][
            :, length - 1 : length + DECODED
        ].float()
        fields = {"kind": "forward", "model": hub_id, "prefill_tokens": length, "stride": STRIDE}
        cases.add(
            case,
            {"input_ids": ids[:, : length + DECODED]},
            fields | ({"noise": noise} if length == 129 else {}),
        )


def main() -> None:
    cases = Cases("published")
    for name, hub_id in DECODERS.items():
        add_decoder(cases, name, hub_id)
    for name, hub_id, text in [
        (
            "t5_small",
            "google-t5/t5-small",
            "translate English to German: The ferry leaves the old harbour at seven.",
        ),
        ("flan_t5_small", "google/flan-t5-small", f"summarize: {ARTICLE}"),
    ]:
        add_prompt(
            cases,
            name,
            hub_id,
            hf.AutoModelForSeq2SeqLM.from_pretrained(hub_id),
            text,
            max_new_tokens=32,
        )
    cases.write()

    large = Cases("published_large")
    hub_id = "facebook/bart-large-cnn"
    add_prompt(
        large, "bart_large_cnn", hub_id, hf.AutoModelForSeq2SeqLM.from_pretrained(hub_id), ARTICLE
    )
    large.write()


if __name__ == "__main__":
    main()
