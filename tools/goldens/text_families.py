"""Small tokenizers, each trained in the configuration of one family of checkpoints."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
import transformers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX
from transformers.tokenization_utils_base import generate_merges

from tools.goldens.text_strings import training_text

# Files by name: text, bytes, or a value to write as JSON.
Files = dict[str, Any]

END = "<|endoftext|>"
LLAMA3_WORDS = PRETOKENIZE_REGEX.replace(r"|\p{N}|", r"|\p{N}{1,3}|")
# Code points to replace, in SentencePiece's rule format. The full NFKC map takes 240 kB.
RULES = "9\t20\nA\t20\nA0\t20\n3000\t20\n200B\t\nFB01\t66 69\nFF41\t61\n65 301\tE9\nAA\t61\n"
TINY_TEMPLATE = """\
{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}
"""


def _files(tokenizer: Tokenizer, name: str = "PreTrainedTokenizerFast", **config: object) -> Files:
    return {
        "tokenizer.json": json.loads(tokenizer.to_str()),
        "tokenizer_config.json": {"tokenizer_class": name, **config},
    }


def _byte_level(specials: Sequence[str], words: str | None = None, size: int = 320) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    step = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=words is None)
    split = [pre_tokenizers.Split(Regex(words), "isolated")] if words else []
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*split, step]) if split else step
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(specials),
        initial_alphabet=step.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(training_text(), trainer)
    return tokenizer


def _vocab_and_merges(tokenizer: Tokenizer, name: str, **config: object) -> Files:
    model = json.loads(tokenizer.to_str())["model"]
    return {
        "vocab.json": model["vocab"],
        "merges.txt": "#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in model["merges"]),
        "tokenizer_config.json": {"tokenizer_class": name, **config},
    }


def _sentencepiece(**options: object) -> sentencepiece_model_pb2.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        if "normalization_rule_name" not in options:
            Path(folder, "rules.tsv").write_text(RULES)
            options["normalization_rule_tsv"] = f"{folder}/rules.tsv"
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(training_text()),
            model_prefix=f"{folder}/m",
            hard_vocab_limit=False,
            minloglevel=2,
            num_threads=1,
            **options,
        )
        proto = sentencepiece_model_pb2.ModelProto.FromString(Path(folder, "m.model").read_bytes())
    proto.trainer_spec.ClearField("model_prefix")
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    return proto


def _saved(tokenizer: transformers.PreTrainedTokenizerBase) -> Files:
    """The files as transformers 5 writes them."""
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        return {path.name: json.loads(path.read_text()) for path in Path(folder).glob("*.json")}


def _byte_level_families() -> dict[str, Files]:
    tiny = _files(_byte_level([END, "<|im_start|>", "<|im_end|>"]), bos_token=END, eos_token=END)
    tiny["chat_template.jinja"] = TINY_TEMPLATE

    llama3 = _byte_level([], LLAMA3_WORDS, 400)
    llama3.add_special_tokens(["<bos>", "<|eot_id|>"])
    bos = processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", 400)])
    llama3.post_processor = processors.Sequence([processors.ByteLevel(), bos])
    llama3_files = _files(llama3, bos_token="<bos>", clean_up_tokenization_spaces=True)
    model = llama3_files["tokenizer.json"]["model"]
    # Half the merges go, so that some tokens can be reached only as whole words.
    model.update(ignore_merges=True, merges=[" ".join(pair) for pair in model["merges"][:72]])

    qwen = _byte_level([], PRETOKENIZE_REGEX)
    think = {"content": "<think>", "special": False, "normalized": False}
    qwen_config = {"added_tokens_decoder": {"320": {"content": END, "special": True}, "321": think}}

    exaone = _byte_level([END])
    exaone.normalizer = normalizers.NFKC()
    digits = pre_tokenizers.Digits(individual_digits=True)
    exaone.pre_tokenizer = pre_tokenizers.Sequence([digits, exaone.pre_tokenizer])
    exaone.add_tokens([AddedToken(text, normalized=False) for text in ("  ", "   ", "\t\t")])

    roberta = _byte_level(["<s>", "<pad>", "</s>", "<unk>"])
    roberta.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True)])
    roberta.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))

    gpt2 = _vocab_and_merges(_byte_level([END]), "GPT2Tokenizer")
    gpt2["added_tokens.json"] = {"<image>": 321, "tide": 320, "<pad>": 322}
    gpt2["special_tokens_map.json"] = {
        "pad_token": "<pad>",
        "eos_token": {"content": "</s>", "rstrip": True, "normalized": False},
    }
    return {
        "tiny": tiny,
        "llama3": llama3_files,
        "qwen2_vocab": _vocab_and_merges(qwen, "Qwen2Tokenizer", **qwen_config),
        "exaone": _files(exaone, split_special_tokens=True),
        "roberta": _files(roberta, "RobertaTokenizer", add_prefix_space=True),
        "gpt2_vocab": gpt2,
    }


def _byte_fallback_families() -> dict[str, Files]:
    proto = _sentencepiece(
        model_type="bpe",
        vocab_size=420,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
    )
    vocab = {piece.piece: i for i, piece in enumerate(proto.pieces)}
    merges = generate_merges(vocab)
    model = models.BPE(vocab, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    llama = Tokenizer(model)
    llama.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    llama.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1)])
    llama.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    llama.add_special_tokens(["<unk>", "<s>", "</s>"])
    gemma = transformers.GemmaTokenizer(
        vocab, merges, add_bos_token=True, extra_special_tokens={"boi_token": "<image>"}
    )
    restated = _files(llama, "LlamaTokenizer", legacy=False, pad_token="<pad>")
    config = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "legacy": True}
    return {
        "llama2": _files(llama),
        "llama2_restated": restated,
        "llama2_unstated": _files(llama, "LlamaTokenizer", legacy=None),
        "mistral": restated | {"config.json": {"model_type": "mistral"}},
        "gemma": _saved(gemma),
        "llama2_model": {
            "tokenizer.model": proto.SerializeToString(),
            "tokenizer_config.json": config,
        },
    }


def _unigram_families() -> dict[str, Files]:
    proto = _sentencepiece(vocab_size=160, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    pieces = [(piece.piece, piece.score) for piece in proto.pieces]
    charsmap = proto.normalizer_spec.precompiled_charsmap
    t5 = transformers.T5Tokenizer(
        pieces, extra_ids=2, _spm_precompiled_charsmap=charsmap, clean_up_tokenization_spaces=True
    )
    xlmr = Tokenizer(models.Unigram(pieces, unk_id=2))
    xlmr.normalizer = normalizers.Sequence(
        [
            normalizers.Precompiled(charsmap),
            normalizers.Strip(left=False),
            normalizers.Replace(Regex(" {2,}"), "▁"),
        ]
    )
    xlmr.pre_tokenizer = pre_tokenizers.Metaspace()
    xlmr.decoder = decoders.Metaspace()
    xlmr.add_special_tokens(["</s>", AddedToken("<mask>", lstrip=True, special=True)])
    bytes_ = [(f"<0x{byte:02X}>", 0.0) for byte in range(0xF0)]
    midm = Tokenizer(models.Unigram(pieces + bytes_, unk_id=2, byte_fallback=True))
    midm.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    midm.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    midm.add_special_tokens(["</s>"])
    config = {"tokenizer_class": "T5Tokenizer", "extra_ids": 2}
    older = {key: json.loads(xlmr.to_str())[key] for key in ("normalizer", "pre_tokenizer")}
    return {
        "t5": _saved(t5),
        "xlm_roberta": _files(xlmr),
        # As flan-t5 is published: the class splits at white space, and the file does not.
        "t5_older": _saved(t5) | {"tokenizer.json": _saved(t5)["tokenizer.json"] | older},
        "unigram_bytes": _files(midm),
        "t5_model": {"spiece.model": proto.SerializeToString(), "tokenizer_config.json": config},
    }


def _word_families() -> dict[str, Files]:
    letters = sorted(set("".join(training_text())) - set(" \t\r\n") | set("今天ий"))
    vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, "the", "tide", "The", "wait"]
    vocab += [f"##{piece}" for piece in (*letters, "ing", "ide", "aa")]
    ids = {token: i for i, token in enumerate(vocab)}
    bert = transformers.BertTokenizer(ids)
    bert.add_tokens([AddedToken("Tide", single_word=True)])

    # The steps and settings that no family above uses.
    rest = Tokenizer(models.BPE(ids, [], unk_token="[UNK]", fuse_unk=True))
    rest.normalizer = normalizers.Sequence(
        [normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]
    )
    words = Tokenizer(models.WordPiece(ids))
    words.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split("e", "merged_with_previous"),
            pre_tokenizers.Split(Regex("[a-c]"), "merged_with_next", invert=True),
            pre_tokenizers.Whitespace(),
            pre_tokenizers.Punctuation("contiguous"),
            pre_tokenizers.Digits(),
        ]
    )
    words.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    return {
        "bert": _saved(bert),
        "bert_vocab": {"vocab.txt": "\n".join(vocab) + "\n", "tokenizer_config.json": config},
        "other_normalizers": _files(rest),
        "other_splits": _files(words),
    }


def _clip_families() -> dict[str, Files]:
    specials = ["<|startoftext|>", END]
    tokenizer = Tokenizer.from_str(transformers.CLIPTokenizer().backend_tokenizer.to_str())
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    # The trainer numbers the characters that end words in no fixed order, so this counts merges.
    words = Counter(
        (*word[:-1], word[-1] + "</w>")
        for line in training_text()
        for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(line.lower())
    )
    endings = Counter(word[-2:] for word in words.elements() if len(word) > 1)
    merges = [pair for pair, _ in endings.most_common(40)]
    merges += [("t", "h"), ("th", "e</w>"), ("i", "n"), ("e", "r")]
    tokens = [*alphabet, *(c + "</w>" for c in alphabet), *map("".join, merges), *specials]
    vocab = {token: i for i, token in enumerate(dict.fromkeys(tokens))}
    built = transformers.CLIPTokenizer(vocab=vocab, merges=merges).backend_tokenizer
    return {
        "clip": _files(built, "CLIPTokenizer"),
        # As Stable Diffusion XL's second tokenizer is published.
        "clip_vocab": _vocab_and_merges(built, "CLIPTokenizer", pad_token="!"),
    }


def families() -> dict[str, Files]:
    """The files of each tokenizer, by the name of its folder."""
    return (
        _byte_level_families()
        | _byte_fallback_families()
        | _unigram_families()
        | _word_families()
        | _clip_families()
    )
