"""Writes two tiny Whisper checkpoints with random weights, and what transformers makes of them.

    tools/oracle -m tools.goldens.whisper_seeded

Their window is 2 seconds, so that a few seconds of audio are long-form.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from tools.goldens.whisper_cases import TESTDATA, Case, transcribe, write_goldens

POSITIONS = 100
LANGUAGES = ["<|en|>", "<|de|>", "<|my|>", "<|haw|>"]
EOS, START = 256, 257
TRANSLATE, TRANSCRIBE, PREVIOUS, NO_TIMESTAMPS = 262, 263, 264, 265
GENERATION = "generation_config.json"


def make_tokenizer() -> Any:
    vocab = {byte: index for index, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.WhisperTokenizer(vocab=vocab | {"<|endoftext|>": EOS}, merges=[])
    special = ["<|startoftranscript|>", *LANGUAGES, "<|translate|>", "<|transcribe|>"]
    special += ["<|startofprev|>", "<|notimestamps|>"]
    tokenizer.add_special_tokens({"additional_special_tokens": special})
    tokenizer.add_tokens([f"<|{step * 0.02:.2f}|>" for step in range(POSITIONS + 1)])
    assert tokenizer.convert_tokens_to_ids("<|notimestamps|>") == NO_TIMESTAMPS
    return tokenizer


def sharpen(model: Any) -> None:
    """Makes the tokens depend on the audio and on each other, and EOS likely enough to occur."""
    for name, weight in model.named_parameters():
        if "layer_norm.weight" in name:
            weight.uniform_(0.7, 1.3)
        elif "embed_" in name:
            weight.normal_()
        else:
            weight.normal_(std=0.05 if weight.dim() == 1 else weight[0].numel() ** -0.5)
        if "q_proj.weight" in name:
            weight *= 3
    model.proj_out.weight *= 4
    model.proj_out.weight[EOS] *= 2


def save(folder: Path, seed: int, sizes: dict[str, int], generation: dict[str, Any]) -> None:
    torch.manual_seed(seed)
    tokenizer = make_tokenizer()
    tokens = {"eos_token_id": EOS, "bos_token_id": EOS, "pad_token_id": EOS}
    tokens["decoder_start_token_id"] = START
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer),
        d_model=24,
        encoder_attention_heads=2,
        decoder_attention_heads=3,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
        max_source_positions=POSITIONS,
        max_target_positions=32,
        tie_word_embeddings=False,
        begin_suppress_tokens=None,
        **sizes,
        **tokens,
    )
    model = transformers.WhisperForConditionalGeneration(config)
    with torch.no_grad():
        sharpen(model)
    model.generation_config = transformers.GenerationConfig(
        max_length=32,
        # Bytes that are not ASCII letters or signs, and the tokens of the prompt.
        suppress_tokens=[*range(94, 220), *range(221, 256), *range(START, NO_TIMESTAMPS)],
        begin_suppress_tokens=[220, EOS],
        no_timestamps_token_id=NO_TIMESTAMPS,
        prev_sot_token_id=PREVIOUS,
        max_initial_timestamp_index=10,
        **tokens,
        **generation,
    )
    shutil.rmtree(folder, ignore_errors=True)
    model.half().save_pretrained(folder)
    extractor = transformers.WhisperFeatureExtractor(sizes["num_mel_bins"], chunk_length=2)
    transformers.WhisperProcessor(extractor, tokenizer).save_pretrained(folder)
    for path in folder.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), separators=(",", ":")) + "\n")


def short(name: str, **options: Any) -> Case:
    return Case(name, start=6000, stop=36_077, **options)


def long(name: str, **options: Any) -> Case:
    return Case(name, clip="long.ogg", stop=150_077, **options)


def fallback_cases() -> list[Case]:
    """Sampling among one token is greedy, so a fallback shows by what else it changes: it ends beam
    search, and from 0.5 on the next window is not prompted with its text."""
    earlier: dict[str, Any] = {"condition_on_prev_tokens": True}
    retried = {"temperature": [0.0, 0.6], "top_k": 1}
    unlikely = retried | {"logprob_threshold": -0.9}
    settings: dict[str, dict[str, Any]] = {
        "conditioned": earlier,
        "unlikely": earlier | unlikely,
        "repetitive": earlier | retried | {"compression_ratio_threshold": 0.9},
        "silent": earlier | unlikely | {"no_speech_threshold": 1e-6},
    }
    everywhere = earlier | {"prompt_condition_type": "all-segments"}
    return [
        *(long(name, edits={GENERATION: members}) for name, members in settings.items()),
        long("conditioned_prompt", prompt="xy", edits={GENERATION: earlier}),
        long("prompt_in_all_segments", prompt="xy", edits={GENERATION: everywhere}),
        long("unlikely_beams", num_beams=3, edits={GENERATION: unlikely}),
    ]


def multilingual_cases() -> list[Case]:
    forced = [[1, START + 3], [2, TRANSLATE], [3, NO_TIMESTAMPS]]
    older: dict[str, Any] = {
        GENERATION: {"forced_decoder_ids": None},
        "config.json": {"forced_decoder_ids": forced},
    }
    return [
        short("default"),
        Case("a_whole_window", stop=32_000),
        Case("just_past_a_window", stop=32_160),
        short("code", language="haw"),
        short("token", language="<|en|>"),
        short("name", language="Burmese", task="translate"),
        short("task_alone", task="translate"),
        short("prompt", prompt=" a b "),
        short("timestamps", timestamps=True),
        short("token_timestamps", token_timestamps=True),
        short("beams", num_beams=3),
        short("few_tokens", max_new_tokens=3),
        short("no_forced_ids", edits={GENERATION: {"forced_decoder_ids": None}}),
        short("forced_ids_in_config", edits=older),
        short("language_overrides_forced_ids", language="en", edits=older),
        short("fine_tuned", edits={GENERATION: {"language": "hawaiian", "task": "translate"}}),
        short("timestamps_by_default", edits={GENERATION: {"return_timestamps": True}}),
        short("sampling_is_ignored", edits={GENERATION: {"do_sample": True}}),
        long("long"),
        long("long_forced_ids", edits=older),
        long("long_prompt", prompt="xy", language="de"),
        long("long_token_timestamps", token_timestamps=True),
        long("long_beams", num_beams=3, token_timestamps=True),
        long("long_small_max_length", edits={GENERATION: {"max_length": 4}}),
        *fallback_cases(),
    ]


def english_cases() -> list[Case]:
    return [
        short("default"),
        short("timestamps", timestamps=True),
        short("prompt", prompt="ab"),
        long("long", token_timestamps=True),
        long("long_beams", num_beams=2),
    ]


def run_edited(folder: Path, case: Case) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        for name, members in case.edits.items():
            path = Path(scratch, name)
            merged = json.loads(path.read_text()) | members
            path.write_text(json.dumps({k: v for k, v in merged.items() if v is not None}))
        return transcribe(scratch, case)


def main() -> None:
    save(
        TESTDATA / "multilingual",
        1,
        {"num_mel_bins": 128, "encoder_layers": 1, "decoder_layers": 2},
        {
            "is_multilingual": True,
            "lang_to_id": {token: START + 1 + index for index, token in enumerate(LANGUAGES)},
            "task_to_id": {"translate": TRANSLATE, "transcribe": TRANSCRIBE},
            "forced_decoder_ids": [[1, None], [2, TRANSCRIBE]],
            "alignment_heads": [[1, 2], [0, 1], [1, 0]],
        },
    )
    save(
        TESTDATA / "english",
        2,
        {"num_mel_bins": 80, "encoder_layers": 3, "decoder_layers": 1},
        {
            "is_multilingual": False,
            "forced_decoder_ids": [[1, NO_TIMESTAMPS]],
            "alignment_heads": [[0, 1]],
        },
    )
    cases = {"multilingual": multilingual_cases(), "english": english_cases()}
    write_goldens(
        TESTDATA / "seeded.json",
        {name: [run_edited(TESTDATA / name, case) for case in cases[name]] for name in cases},
    )


if __name__ == "__main__":
    main()
