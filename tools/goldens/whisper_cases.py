"""Runs transformers' Whisper on the cases that conformance/speech replays."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import soundfile
import torch
import transformers

from tools.goldens.speech import FOLDER as CLIPS

TESTDATA = Path("conformance/speech/testdata")


@dataclass(frozen=True)
class Case:
    name: str
    clip: str = "short.flac"
    start: int = 0
    stop: int | None = None
    language: str | None = None
    task: str | None = None
    prompt: str | None = None
    timestamps: bool = False
    token_timestamps: bool = False
    num_beams: int = 1
    max_new_tokens: int | None = None
    # Members to set in the checkpoint's JSON files. A null member is removed.
    edits: dict[str, dict[str, Any]] = field(default_factory=dict)


def seconds(value: Any) -> float:
    # transformers gives -0.02 to a token that is alone in its window.
    return max(round(float(value), 2), 0.0)


def transcribe(folder: str | Path, case: Case) -> dict[str, Any]:
    """The case, with what transformers makes of it."""
    model = transformers.WhisperForConditionalGeneration.from_pretrained(
        folder, dtype=torch.float32
    )
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    extractor, tokenizer = processor.feature_extractor, processor.tokenizer
    samples = soundfile.read(CLIPS / case.clip, dtype="float32")[0][case.start : case.stop]
    long = len(samples) > extractor.n_samples
    inputs = extractor(
        samples,
        sampling_rate=extractor.sampling_rate,
        return_tensors="pt",
        return_attention_mask=True,
        **({"truncation": False, "padding": "longest"} if long else {}),
    )
    options = {
        "language": case.language,
        "task": case.task,
        "return_timestamps": case.timestamps or long,
        "return_token_timestamps": case.token_timestamps,
        "num_beams": case.num_beams,
        "max_new_tokens": case.max_new_tokens,
    }
    # transformers takes these from the call alone.
    settings = case.edits.get("generation_config.json", {})
    options |= {key: settings.get(key) for key in ("temperature", "prompt_condition_type")}
    if case.prompt:
        inputs["prompt_ids"] = tokenizer.get_prompt_ids(case.prompt, return_tensors="pt")
    output = model.generate(
        **inputs, **{key: value for key, value in options.items() if value}, return_segments=True
    )
    segments = output["segments"][0]
    ids = output["sequences"][0].tolist()
    # The whole of the last window, with its prompt and its EOS.
    last = segments[-1]["result"]
    whole = (last["sequences"] if case.token_timestamps else last).tolist()
    start = whole.index(model.generation_config.decoder_start_token_id)
    languages = getattr(model.generation_config, "lang_to_id", {})
    expected = {
        "sequence": ids,
        "final_eos": whole[-1:] if whole[-1] == tokenizer.eos_token_id and not long else [],
        "text": tokenizer.decode(ids, skip_special_tokens=True),
        "language": next((k[2:-2] for k, v in languages.items() if v == whole[start + 1]), None),
    }
    if options["return_timestamps"] or getattr(model.generation_config, "return_timestamps", False):
        expected["segments"] = [
            [seconds(one["start"]), seconds(one["end"]), len(one["tokens"])] for one in segments
        ]
    if case.token_timestamps:
        expected["token_seconds"] = [
            seconds(time) for one in segments for time in one["token_timestamps"]
        ]
    return {key: value for key, value in asdict(case).items() if value} | {"expected": expected}


def write_goldens(path: Path, groups: dict[str, list[Any]]) -> None:
    """Writes one entry a line."""
    parts = [f'"made_with": {json.dumps({"transformers": transformers.__version__})}']
    for name, entries in groups.items():
        lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
        parts.append(f'"{name}": [\n{lines}]')
    path.write_text("{" + ",\n".join(parts) + "}\n")
