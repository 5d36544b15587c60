"""Writes the goldens of T5, BART and Whisper.

tools/oracle -m tools.goldens.encoder_decoders
"""

from typing import Any

import torch
import transformers as hf

from tools.goldens.model_cases import (
    VOCAB,
    Cases,
    Json,
    Tensors,
    build,
    generator,
    random_floats,
    random_ids,
    save,
    save_raw,
)

T5 = {
    "model_type": "t5",
    "vocab_size": VOCAB,
    "d_model": 32,
    "d_ff": 48,
    "d_kv": 6,
    "num_heads": 4,
    "num_layers": 2,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 16,
    "decoder_start_token_id": 0,
}
GATED = T5 | {
    "feed_forward_proj": "gated-gelu",
    "tie_word_embeddings": False,
    "num_decoder_layers": 1,
}
SIDES = {
    "vocab_size": VOCAB,
    "d_model": 32,
    "encoder_layers": 2,
    "encoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_layers": 1,
    "decoder_attention_heads": 2,
    "decoder_ffn_dim": 40,
}
BART = SIDES | {
    "max_position_embeddings": 40,
    "scale_embedding": True,
    "tie_word_embeddings": False,
}
WHISPER = SIDES | {
    "max_source_positions": 11,
    "max_target_positions": 24,
    "decoder_start_token_id": 1,
    "pad_token_id": 0,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "begin_suppress_tokens": None,
}


def text_pair(name: str) -> Tensors:
    mask = torch.ones(3, 26, dtype=torch.int64)
    mask[1, 9:] = mask[2, :4] = 0
    return {
        "input_ids": random_ids(name, 3, 26),
        "attention_mask": mask,
        "decoder_input_ids": random_ids(f"{name}.decoder", 3, 20),
    }


def t5_model(config: Json, name: str) -> Any:
    """T5 does not scale its scores, so its queries start smaller, by a power of two."""
    model = build(hf.T5ForConditionalGeneration, config, name)
    for key, weight in model.named_parameters():
        if key.endswith(".q.weight"):
            weight.data /= 2
    if not config.get("tie_word_embeddings", True):
        head = torch.randn(VOCAB, 32, generator=generator(name)) / 4
        model.lm_head.weight = torch.nn.Parameter(head.bfloat16().float())
    return model


def add_t5(cases: Cases) -> Any:
    tied = t5_model(T5, "t5")
    save(tied, "t5")
    cases.forward("t5", tied, text_pair("t5"), checkpoint="t5")
    cases.forward(
        "t5_config_v4",
        tied,
        text_pair("t5"),
        checkpoint="t5",
        config=T5,
        options={"enc_max_seq_len": 40, "batch_size": 2},
    )

    gated = t5_model(GATED, "t5_gated")
    save(gated, "t5_gated")
    cases.forward("t5_gated", gated, text_pair("gated"), checkpoint="t5_gated")
    cases.forward(
        "t5_gated_config_v4", gated, text_pair("gated"), checkpoint="t5_gated", config=GATED
    )

    inputs = {key: value for key, value in text_pair("alone").items() if "decoder" not in key}
    alone = GATED | {"architectures": ["T5EncoderModel"]}
    encoder = hf.T5EncoderModel(hf.T5Config.from_dict(alone)).eval()
    encoder.load_state_dict(gated.state_dict(), strict=False)
    cases.forward(
        "t5_encoder_model",
        encoder,
        inputs,
        lambda model, x: model(**x).last_hidden_state,
        checkpoint="t5_gated",
        config=alone,
        output="last_hidden_state",
    )

    loud = t5_model(GATED, "t5_loud")
    for key, weight in loud.named_parameters():
        if ".wi_" in key:
            weight.data *= 512
    save_raw("t5_loud", GATED, loud.state_dict())
    cases.forward("t5_overflows_fp16", loud, text_pair("loud"), checkpoint="t5_loud")
    return gated


def add_bart(cases: Cases) -> Any:
    model = build(hf.BartForConditionalGeneration, BART, "bart")
    model.final_logits_bias.copy_(random_floats("bias", 1, VOCAB))
    save(model, "bart")
    cases.forward("bart", model, text_pair("bart"), checkpoint="bart")

    tied = build(
        hf.BartForConditionalGeneration, SIDES | {"max_position_embeddings": 40}, "bart_tied"
    )
    save(tied, "bart_tied")
    inputs = text_pair("tied") | {
        "decoder_attention_mask": (torch.arange(20) < 15).repeat(3, 1).long()
    }
    cases.forward("bart_tied", tied, inputs, checkpoint="bart_tied")
    return model


def add_whisper(cases: Cases) -> None:
    for bins in [80, 128]:
        name = f"whisper_{bins}"
        model = build(hf.WhisperForConditionalGeneration, WHISPER | {"num_mel_bins": bins}, name)
        save(model, name)
        features = random_floats(name, 2, bins, 22)
        cases.forward(
            name,
            model,
            {"input_features": features, "decoder_input_ids": random_ids(name, 2, 12)},
            checkpoint=name,
        )


def main() -> None:
    cases = Cases("encoder_decoders")
    models = {"t5_gated": add_t5(cases), "bart": add_bart(cases)}
    add_whisper(cases)
    searches: dict[str, Json] = {
        "greedy": {},
        "beams": {"num_beams": 4, "length_penalty": 0.6},
        "beams_never": {"num_beams": 3, "length_penalty": 1.3, "early_stopping": "never"},
        "renormalized": {
            "num_beams": 4,
            "renormalize_logits": True,
            "remove_invalid_values": True,
            "no_repeat_ngram_size": 1,
            "repetition_penalty": 1.5,
            "suppress_tokens": list(range(30, 80)),
        },
        "summary": {
            "num_beams": 4,
            "length_penalty": 2.0,
            "early_stopping": True,
            "min_length": 9,
            "no_repeat_ngram_size": 2,
            "forced_bos_token_id": 3,
            "forced_eos_token_id": 10,
        },
    }
    common = {"max_length": 18, "decoder_start_token_id": 2, "eos_token_id": list(range(10, 20))}
    for name, model in models.items():
        inputs = {key: value for key, value in text_pair(name).items() if "decoder" not in key}
        for search, settings in searches.items():
            cases.generation(
                f"{name}_{search}", model, inputs, checkpoint=name, generation=common | settings
            )
    cases.write()

    alone = Cases("encoders")
    inputs = {key: value for key, value in text_pair("alone").items() if "decoder" not in key}
    alone.forward(
        "t5_encoder",
        models["t5_gated"],
        inputs,
        lambda model, x: model.encoder(**x).last_hidden_state,
        checkpoint="t5_gated",
    )
    alone.write()


if __name__ == "__main__":
    main()
