"""Published weights at fp32: only the model's class differs from a script for transformers."""

import json
import subprocess

import npukit
import pytest
import soundfile
import torch
import transformers
from PIL import Image

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
PICTURE = "models/image/testdata/landscape.jpg"


def both(kind, name):
    yield getattr(npukit, f"NPUModel{kind}").from_pretrained(name, dtype=torch.float32)
    yield getattr(transformers, f"AutoModel{kind}").from_pretrained(name, dtype=torch.float32)


def piped(task, kind, name, *inputs, parts, **settings):
    return [
        transformers.pipeline(task, model=model, tokenizer=name, **parts)(*inputs, **settings)
        for model in both(kind, name)
    ]


def test_chat():
    turns = [{"role": "user", "content": "Why is the sea salty?"}]
    ours, theirs = piped(
        "text-generation", "ForCausalLM", CHAT, turns, parts={}, max_new_tokens=32, do_sample=False
    )
    assert ours == theirs


def test_beams():
    name = "google/flan-t5-small"
    texts = ["translate English to German: The ferry waits for the tide.", "Is the sea salty?"]
    inputs = transformers.AutoTokenizer.from_pretrained(name)(
        texts, padding=True, return_tensors="pt"
    )
    ours, theirs = (
        m.generate(**inputs, num_beams=4, max_new_tokens=24) for m in both("ForSeq2SeqLM", name)
    )
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("settings", [{}, {"return_timestamps": True}])
def test_speech(settings):
    extractor = transformers.AutoFeatureExtractor.from_pretrained("openai/whisper-tiny")
    samples, _ = soundfile.read("models/audio/testdata/short.flac", dtype="float32")
    ours, theirs = piped(
        "automatic-speech-recognition",
        "ForSpeechSeq2Seq",
        "openai/whisper-tiny",
        samples,
        parts={"feature_extractor": extractor},
        **settings,
    )
    assert ours == theirs


def test_a_picture_in_a_chat():
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    processor = transformers.AutoProcessor.from_pretrained(name, size={"longest_edge": 1024})
    content = [{"type": "image", "path": PICTURE}, {"type": "text", "text": "Describe this image."}]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    ours, theirs = (
        m.generate(**inputs, max_new_tokens=16) for m in both("ForImageTextToText", name)
    )
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("ForImageClassification", "google/vit-base-patch16-224"),
        ("", "facebook/dinov2-small"),
        ("ForObjectDetection", "facebook/detr-resnet-50"),
    ],
)
def test_exported_models(kind, name):
    inputs = transformers.AutoImageProcessor.from_pretrained(name)(
        Image.open(PICTURE), return_tensors="pt"
    )
    with torch.no_grad():
        ours, theirs = (model(**inputs) for model in both(kind, name))
    assert ours.keys() == theirs.keys()
    for key, expected in theirs.items():
        assert (ours[key] - expected).norm() < 1e-4 * expected.norm(), key


def test_sentence_embeddings():
    from sentence_transformers import SentenceTransformer

    name, texts = (
        "sentence-transformers/all-MiniLM-L6-v2",
        ["The tide is high.", "A ferry waits. " * 100],
    )
    model = SentenceTransformer(name)
    expected = model.encode(texts)
    model[0].model = npukit.NPUModel.from_pretrained(name, dtype=torch.float32)
    assert abs(model.encode(texts) - expected).max() < 1e-5
    assert model[0].model.simulated.cycles > 0
    for text, vector in zip(texts, expected, strict=True):
        command = ["npukit", "run", name, "--precision=fp32", "--json", "--prompt", text]
        assert (
            abs(json.loads(subprocess.check_output(command))["sentence_embedding"] - vector).max()
            < 1e-5
        )


def test_lm_eval(tmp_path):
    import lm_eval
    from lm_eval.models.huggingface import HFLM

    rows = [
        {"text": "The sea tastes of", "choices": ["sugar", "salt", "warm milk"], "label": 1},
        {"text": "Two and two make", "choices": ["four", "a dozen"], "label": 0},
        {"text": "The capital of France is", "choices": ["Rome", "Oslo", "Paris"], "label": 2},
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    task = {
        "task": "local",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(tmp_path / "rows.json")}},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "text",
        "doc_to_choice": "choices",
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}],
    }
    ours, theirs = (
        lm_eval.simple_evaluate(HFLM(model, batch_size=2), tasks=[dict(task)])
        for model in both("ForCausalLM", CHAT)
    )
    assert ours["results"] == theirs["results"]
    scores = [
        [r[0] for row in each["samples"]["local"] for r in row["filtered_resps"]]
        for each in (ours, theirs)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
