"""Writes what transformers' pipelines make of texts, images and audio.

    tools/oracle -m tools.goldens.tasks

It uses the checkpoints of tools.goldens.one_pass, and saves their processors beside them. An
expected item is [name, score], or [name, score, start, end] for a stretch of text.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import soundfile
import torch
import transformers as hf
from transformers.image_utils import load_image

from tools.goldens.model_cases import FOLDER, Cases, Json
from tools.goldens.one_pass import TEXT_MODELS, TOKENIZERS
from tools.goldens.published import ARTICLE

IMAGES = "models/image/testdata"
SHORT = "models/audio/testdata/short.flac"
TIDES = "Café Müller opens at high tide. The tide turns twice a day, and the ferry waits for it."


def max_length(config: Any) -> int:
    return int(config.max_position_embeddings - 2 * ("roberta" in config.model_type))


def answers(model: Any, tokenizer: Any, query: Json) -> list[Any]:
    """Follows the question-answering pipeline of transformers 4, which version 5 no longer has."""
    count, length = query.get("top_k", 1), min(max_length(model.config), 384)
    windows = tokenizer(
        query["text"],
        query["context"],
        truncation="only_second",
        max_length=length,
        stride=min(length // 2, 128),
        return_overflowing_tokens=True,
    )
    found: dict[str, list[Any]] = {}
    for i, window in enumerate(windows.encodings):
        outputs = model(**{k: torch.tensor([windows[k][i]]) for k in tokenizer.model_input_names})
        inside = torch.tensor([side == 1 for side in window.sequence_ids])
        hidden = ~inside & (torch.arange(len(inside)) > 0)
        starts, ends = (
            logits[0].masked_fill(hidden, -torch.inf).softmax(0) * inside
            for logits in (outputs.start_logits, outputs.end_logits)
        )
        scores, places = torch.outer(starts, ends).triu().tril(14).flatten().topk(2 * count + 10)
        for score, place in zip(scores.tolist(), places.tolist(), strict=True):
            first, last = (window.word_ids[token] for token in divmod(place, len(inside)))
            start, end = window.word_to_chars(first, 1)[0], window.word_to_chars(last, 1)[1]
            text = query["context"][start:end].lstrip()
            found.setdefault(text.lower(), [text, 0, end - len(text), end])[1] += score
    return sorted(found.values(), key=lambda item: -item[1])[:count]


def predict_text(model: Any, tokenizer: Any, query: Json) -> Json:
    kind, text, top_k = type(model).__name__, query["text"], query.get("top_k", 5) or None
    if kind.endswith("QuestionAnswering"):
        items = answers(model, tokenizer, query)
        return {"text": items[0][0], "items": items}
    if kind.endswith("MaskedLM"):
        found = hf.FillMaskPipeline(model, tokenizer)(text, top_k=top_k)
        masks = found if isinstance(found[0], list) else [found]
        items = [[each["token_str"], each["score"]] for mask in masks for each in mask]
        return {"items": items} | ({"text": found[0]["sequence"]} if len(masks) == 1 else {})
    if kind.endswith("TokenClassification"):
        tagger = hf.TokenClassificationPipeline(model=model, tokenizer=tokenizer)
        found = tagger(text, aggregation_strategy="first")
        return {
            "items": [[e["entity_group"], float(e["score"]), e["start"], e["end"]] for e in found]
        }
    pair = {"text": text, "text_pair": query["context"]} if "context" in query else text
    classifier = hf.TextClassificationPipeline(model=model, tokenizer=tokenizer)
    cut = (
        {"truncation": True, "max_length": max_length(model.config)} if "truncate" in query else {}
    )
    return labelled(classifier(pair, top_k=top_k, **cut))


def labelled(found: list[Json]) -> Json:
    return {"text": found[0]["label"], "items": [[each["label"], each["score"]] for each in found]}


def predict_media(model: Any, folder: str, query: Json, options: Json) -> Json:
    if model.config.model_type == "resnet":
        processor = hf.ConvNextImageProcessorPil.from_pretrained(folder)
        classifier = hf.ImageClassificationPipeline(model=model, image_processor=processor)
        return labelled(classifier(load_image(query["file"])))
    samples = soundfile.read(query["file"], dtype="float32")[0]
    extractor = hf.AutoFeatureExtractor.from_pretrained(folder)
    if model.config.model_type != "wav2vec2":
        return labelled(
            hf.AudioClassificationPipeline(model, feature_extractor=extractor)(samples, top_k=5)
        )
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    listener = hf.AutomaticSpeechRecognitionPipeline(model, extractor, tokenizer)
    seconds = options.get("max_seq_len", 0) / extractor.sampling_rate
    return {"text": listener(samples, chunk_length_s=seconds)["text"], "items": []}


def add(cases: Cases, name: str, query: Json, **fields: Any) -> None:
    """`fields` are `model` or `checkpoint`, and any of `tokenizer`, `config` and `options`."""
    folder = fields.get("model") or str(FOLDER / fields["checkpoint"])
    config = hf.AutoConfig.from_pretrained(folder, **fields.pop("changes", {}))
    model = getattr(hf, config.architectures[0]).from_pretrained(
        folder, config=config, dtype=torch.float32
    )
    if config.problem_type is not None:
        fields["config"] = json.loads(config.to_json_string())
    if "file" in query:
        expected = predict_media(model, folder, query, fields.get("options", {}))
    else:
        tokenizer = hf.AutoTokenizer.from_pretrained(fields.get("tokenizer", folder))
        expected = predict_text(model, tokenizer, query)
    cases.add(name, {}, {"kind": "prediction", "query": query, "expected": expected, **fields})


def save_processors() -> None:
    imagenet = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
    cropping = hf.ConvNextImageProcessorPil(size={"shortest_edge": 45}, **imagenet)
    cropping.save_pretrained(FOLDER / "resnet")
    hf.ConvNextImageProcessorPil(resample=2).save_pretrained(FOLDER / "resnet_basic")
    hf.ASTFeatureExtractor(num_mel_bins=16, max_length=43).save_pretrained(FOLDER / "ast")
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ETAO'É"]
    with tempfile.TemporaryDirectory() as scratch:
        vocab = Path(scratch, "vocab.json")
        vocab.write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
        for name, plain in [("wav2vec2", True), ("wav2vec2_stable", False)]:
            tokenizer = hf.Wav2Vec2CTCTokenizer(str(vocab), do_lower_case=not plain)
            tokenizer.add_tokens([] if plain else ["SCH"])
            extractor = hf.Wav2Vec2FeatureExtractor(do_normalize=plain)
            hf.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(FOLDER / name)


def write_tiny() -> None:
    cases = Cases("tasks")
    save_processors()
    # The small tokenizer of XLM-RoBERTa has no special tokens, so its case is the published one.
    for prefix in ("Bert", "DistilBert", "Roberta"):
        tokenizer = f"{TOKENIZERS}/{TEXT_MODELS[prefix][0]}"
        mask = hf.AutoTokenizer.from_pretrained(tokenizer).mask_token
        queries: dict[str, Json] = {
            "masked_lm": {
                "text": f"The {mask} turns." if "Bert" in prefix else f"A {mask} to{mask}"
            },
            "sequence": {"text": "High tide.", "context": "It turns.", "top_k": 0},
            "answers": {"text": "When?", "context": TIDES, "top_k": 3},
        }
        if "Bert" in prefix:
            queries["token"] = {"text": "The tide turns, and the ferry waits."}
        for head, query in queries.items():
            name = f"{prefix.lower()}_{head}"
            add(cases, name, query, checkpoint=name, tokenizer=tokenizer)
    fields = {"checkpoint": "bert_sequence", "tokenizer": f"{TOKENIZERS}/bert"}
    for name, texts in {
        "cut_text": {"text": ARTICLE},
        "cut_context": {"text": "When?", "context": ARTICLE},
        "cut_both": {"text": ARTICLE, "context": TIDES},
    }.items():
        add(cases, name, texts | {"truncate": True}, **fields)
    for problem in ("regression", "multi_label_classification"):
        add(cases, problem, {"text": "Low tide"}, changes={"problem_type": problem}, **fields)
    for image in ("landscape.jpg", "portrait.png"):
        for name in ("resnet", "resnet_basic"):
            add(cases, f"{name}_{Path(image).stem}", {"file": f"{IMAGES}/{image}"}, checkpoint=name)
    for name in ("ast", "wav2vec2", "wav2vec2_stable"):
        add(cases, name, {"file": SHORT}, checkpoint=name)
    chunked = {"max_seq_len": 9000}
    add(cases, "wav2vec2_chunked", {"file": SHORT}, checkpoint="wav2vec2", options=chunked)
    cases.write()


def add_published_heads(cases: Cases) -> None:
    """BERT, RoBERTa and DistilBERT with the heads for masks, labels and entities."""
    ranking = {"text": "How many turbines does the station have?", "context": ARTICLE}
    for name, model, query in [
        ("bert", "google-bert/bert-base-uncased", {"text": "The capital of France is [MASK]."}),
        ("roberta", "FacebookAI/roberta-base", {"text": "The capital of France is <mask>."}),
        (
            "sentiment",
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            {"text": TIDES},
        ),
        ("ranking", "cross-encoder/ms-marco-MiniLM-L6-v2", ranking),
        ("entities", "dslim/bert-base-NER", {"text": "Ada Lovelace wrote to Babbage from London."}),
    ]:
        add(cases, name, query, model=model)


def write_published() -> None:
    cases = Cases("published_tasks")
    squad = "distilbert/distilbert-base-cased-distilled-squad"
    question = {"text": "How many turbines does the station have?", "context": ARTICLE, "top_k": 3}
    add(cases, "squad", question, model=squad)
    long = {
        "text": "What does the ferry wait for at Café Müller?",
        "context": f"{ARTICLE} {ARTICLE} {TIDES}",
    }
    add(cases, "squad_long", long, model=squad)
    masked = {"text": "La capitale de la France est <mask>."}
    add(cases, "xlm_roberta", masked, model="FacebookAI/xlm-roberta-base")
    add(cases, "resnet", {"file": f"{IMAGES}/landscape.jpg"}, model="microsoft/resnet-50")
    speech = "facebook/wav2vec2-base-960h"
    add(cases, "wav2vec2", {"file": SHORT}, model=speech)
    add(cases, "wav2vec2_chunked", {"file": SHORT}, model=speech, options={"max_seq_len": 32_000})
    add_published_heads(cases)
    cases.write()


if __name__ == "__main__":
    with torch.no_grad():
        write_tiny()
        write_published()
