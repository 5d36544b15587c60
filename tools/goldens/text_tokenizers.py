"""Writes the small tokenizers of models/text/testdata, and digests of what tokenizers make.

    tools/oracle -m tools.goldens.text_tokenizers

The judge is transformers' AutoTokenizer. For published tokenizers that do not come from
SentencePiece it is their tokenizer.json, as `tokenizers` reads it.
"""

import itertools
import json
import re
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tokenizers
import transformers
from huggingface_hub import snapshot_download

from tools.goldens.text_families import Files, families
from tools.goldens.text_strings import strings

TESTDATA = Path("models/text/testdata")
OFFLINE_STRINGS = 600
# Unicode's White_Space. Python's own has four control characters more.
WHITE_SPACE = "".join(
    c for c in map(chr, range(0x3001)) if c.isspace() and not "\x1c" <= c <= "\x1f"
)
# The tokenizers of encoders, whose pairs and offsets are recorded too.
PAIRED = ("bert", "clip")
PUBLISHED = (
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "distilbert/distilbert-base-uncased",
    "facebook/bart-large-cnn",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "openai-community/gpt2",
    "openai/whisper-tiny",
)


def digests(texts: list[str], encode: Callable[..., list[int]], decode: Callable[..., str]) -> str:
    """Four hex digits for each text. Must agree with models/text/goldens.cc."""
    result = []
    for text in texts:
        ids = encode(text, add_special_tokens=True)
        bare = encode(text, add_special_tokens=False)
        parts = (
            ",".join(map(str, ids)),
            ",".join(map(str, bare)),
            decode(ids, skip_special_tokens=True),
            decode(ids, skip_special_tokens=False),
            decode(ids[::-1], skip_special_tokens=True),
        )
        result.append(f"{zlib.crc32('|'.join(parts).encode()) & 0xFFFF:04x}")
    return "".join(result)


def is_misplaced(text: str, library: Any) -> bool:
    """`tokenizers` errs where Precompiled drops a character first, or after one that it expands."""
    if "Precompiled" not in str(library.normalizer):
        return False
    added = [re.escape(token.content) for token in library.get_added_tokens_decoder().values()]
    for stretch in re.split("|".join(added), text):
        lengths = [len(library.normalizer.normalize_str(f"{c}a")) - 1 for c in stretch]
        if lengths[:1] == [0] or any(a > 1 and b == 0 for a, b in itertools.pairwise(lengths)):
            return True
    return False


def places(texts: list[str], library: Any) -> str:
    """Likewise for each text paired with the next: ids, types, words, and offsets in bytes."""
    result = []
    for pair in itertools.pairwise(texts):
        if any(is_misplaced(text, library) for text in pair):
            result.append("----")
            continue
        encoding = library.encode(*pair)
        parts = []
        for i, side in enumerate(encoding.sequence_ids):
            parts.append(f"{encoding.ids[i]},{encoding.type_ids[i]}")
            if side is None:
                continue
            begin, end = encoding.offsets[i]
            covered = pair[side][begin:end].rstrip(WHITE_SPACE)
            body = covered.lstrip(WHITE_SPACE)
            start = len(pair[side][: begin + len(covered) - len(body)].encode()) if body else ""
            parts[-1] += f",{side},{encoding.word_ids[i]},{start},{body}"
        result.append(f"{zlib.crc32('|'.join(parts).encode()) & 0xFFFF:04x}")
    return "".join(result)


def write_folder(folder: Path, files: Files) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, value in files.items():
        if isinstance(value, dict):
            text = json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
            (folder / name).write_text(text)
        else:
            (folder / name).write_bytes(value.encode() if isinstance(value, str) else value)


def small_golden(folder: Path, texts: list[str]) -> dict[str, object]:
    auto = transformers.AutoTokenizer.from_pretrained(folder)
    golden = {"size": len(auto), "digests": digests(texts, auto.encode, auto.decode)}
    if any(kind in folder.name for kind in PAIRED):
        library = auto.backend_tokenizer
        # Trimming a space that add_prefix_space put in would cost a token its first character.
        if isinstance(library.post_processor, tokenizers.processors.RobertaProcessing):
            library.post_processor.trim_offsets = False
        golden["places"] = places(texts, library)
    return golden


def published_golden(model: str, texts: list[str]) -> dict[str, object]:
    folder = snapshot_download(model, allow_patterns=["*token*.json", "config.json"])
    library = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    auto = transformers.AutoTokenizer.from_pretrained(folder)
    if isinstance(library.model, tokenizers.models.Unigram):
        library = auto.backend_tokenizer
    is_bpe = isinstance(library.model, tokenizers.models.BPE)

    def encode(text: str, add_special_tokens: bool) -> list[int]:
        return list(library.encode(text, add_special_tokens=add_special_tokens).ids)

    def decode(ids: list[int], skip_special_tokens: bool) -> str:
        text = library.decode(ids, skip_special_tokens=skip_special_tokens)
        clean_up = auto.clean_up_tokenization_spaces and not is_bpe
        return str(auto.clean_up_tokenization(text) if clean_up else text)

    differ = [text for text in texts if auto.encode(text) != encode(text, add_special_tokens=True)]
    print(f"{model}: AutoTokenizer gives other ids for {len(differ)} strings {differ[:2]}")
    golden = {"size": library.get_vocab_size(), "digests": digests(texts, encode, decode)}
    if any(kind in model for kind in PAIRED):
        golden["places"] = places(texts, library)
    return golden


def write_goldens(name: str, goldens: dict[str, dict[str, object]]) -> None:
    versions = {"tokenizers": tokenizers.__version__, "transformers": transformers.__version__}
    text = json.dumps({"versions": versions, "goldens": goldens}, indent=1)
    (TESTDATA / name).write_text(text + "\n")


def main() -> None:
    texts = strings()
    small = {}
    for name, files in families().items():
        write_folder(TESTDATA / name, files)
        small[name] = small_golden(TESTDATA / name, texts[:OFFLINE_STRINGS])
    (TESTDATA / "strings.json").write_text(json.dumps(texts, ensure_ascii=False, indent=0) + "\n")
    write_goldens("small.json", small)
    write_goldens("published.json", {model: published_golden(model, texts) for model in PUBLISHED})


if __name__ == "__main__":
    main()
