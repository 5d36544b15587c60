"""Writes the goldens in models/speech/testdata, from the parts of transformers' Whisper generation.

tools/oracle -m tools.goldens.whisper_rules
"""

import itertools
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from transformers.generation import GenerateEncoderDecoderOutput, WhisperTimeStampLogitsProcessor
from transformers.models.whisper.generation_whisper import WhisperGenerationMixin
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from tools.goldens.whisper_cases import seconds, write_goldens

EOS, FIRST_TIMESTAMP, VOCAB = 4, 7, 14
WINDOW_FRAMES = 13


def histories(longest: int) -> list[list[int]]:
    """Every pattern of text and timestamps. The timestamps start at 0 and rise."""
    return [
        [FIRST_TIMESTAMP + at if is_time else 1 for at, is_time in enumerate(pattern)]
        for length in range(longest + 1)
        for pattern in itertools.product([False, True], repeat=length)
    ]


def rule(history: list[int], max_initial: int | None, lift: int) -> dict[str, Any]:
    config = SimpleNamespace(
        no_timestamps_token_id=FIRST_TIMESTAMP - 1,
        eos_token_id=EOS,
        max_initial_timestamp_index=max_initial,
    )
    scores = torch.randint(0, 3, (1, VOCAB)).float()
    scores[0, :FIRST_TIMESTAMP] += lift + 0.5
    ruled = WhisperTimeStampLogitsProcessor(config, 1)(torch.tensor([[EOS + 1, *history]]), scores)
    return {
        "history": history,
        "max_initial": max_initial,
        "scores": scores[0].tolist(),
        "allowed": ruled[0].isfinite().nonzero().flatten().tolist(),
    }


def split(tokens: list[int]) -> dict[str, Any]:
    segments, advance = WhisperGenerationMixin._retrieve_segment(
        seek_sequence=torch.tensor(tokens, dtype=torch.long),
        seek_outputs=[None],
        time_offset=torch.zeros(1),
        timestamp_begin=FIRST_TIMESTAMP,
        seek_num_frames=torch.tensor([WINDOW_FRAMES]),
        time_precision=0.02,
        time_precision_features=0.01,
        input_stride=2,
        prev_idx=0,
        idx=0,
        return_token_timestamps=False,
        decoder_input_ids=torch.zeros(1, 0),
    )
    return {
        "tokens": tokens,
        "segments": [[seconds(s["start"]), seconds(s["end"]), *s["idxs"]] for s in segments],
        "advance": int(advance),
    }


def align(heads: int, tokens: int, positions: int, width: int) -> dict[str, Any]:
    attention = torch.randint(1, 1000, (tokens, heads, positions))
    with_prompt = torch.cat([attention[:1], attention]).transpose(0, 1)[None].float()
    times = WhisperGenerationMixin._extract_token_timestamps(
        SimpleNamespace(config=SimpleNamespace(decoder_layers=1, median_filter_width=width)),
        GenerateEncoderDecoderOutput(sequences=torch.zeros(1, 1), cross_attentions=[[with_prompt]]),
        [(0, head) for head in range(heads)],
        time_precision=1,
        num_input_ids=1,
    )
    return {
        "shape": list(attention.shape),
        "attention": attention.flatten().tolist(),
        "width": width,
        "positions": times[0, 1:-1].int().tolist(),
    }


def main() -> None:
    torch.manual_seed(0)
    rules = [rule(history, 2, lift) for history in histories(4) for lift in (0, 3)]
    sizes = [(2, 6, 30, 7), (1, 9, 5, 3), (3, 4, 3, 7), (2, 5, 4, 7), (2, 4, 12, 1), (1, 3, 1, 7)]
    write_goldens(
        Path("models/speech/testdata/goldens.json"),
        {
            "rules": [*rules, rule([], None, 0), rule([VOCAB - 2, 1, VOCAB - 1], 2, 0)],
            "splits": [split(tokens) for tokens in histories(5)],
            "alignments": [align(*size) for size in sizes],
            "languages": [TO_LANGUAGE_CODE],
        },
    )


if __name__ == "__main__":
    main()
