"""Writes the goldens of the models that run in one pass: every output of every head.

tools/oracle -m tools.goldens.one_pass
"""

import json
import re
from collections.abc import Callable
from typing import Any

import torch
import transformers as hf
from safetensors.torch import load_file

from tools.goldens.model_cases import (
    FOLDER,
    Cases,
    Json,
    Tensors,
    build,
    generator,
    random_floats,
    random_ids,
    record,
    save,
    save_raw,
)

TOKENIZERS = "models/text/testdata"
LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "MISC", "I-ORG"]
NAMED: Json = {"id2label": dict(enumerate(LABELS))}
STACK: Json = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
# The epsilon is large, so that a wrong one shows.
BERT = STACK | {"max_position_embeddings": 40, "layer_norm_eps": 0.01, "hidden_act": "gelu_new"}
# By the class's prefix: the tokenizer that sizes the vocabulary, and the config.
TEXT_MODELS: dict[str, tuple[str, Json]] = {
    "Bert": ("bert", BERT),
    "DistilBert": (
        "bert_vocab",
        {"dim": 16, "hidden_dim": 24, "n_layers": 2, "n_heads": 2, "max_position_embeddings": 40},
    ),
    "Roberta": ("roberta", BERT | {"type_vocab_size": 1, "hidden_act": "relu"}),
    "XLMRoberta": ("xlm_roberta", BERT | {"type_vocab_size": 1, "num_hidden_layers": 1}),
}
HEADS = {
    "base": "Model",
    "masked_lm": "ForMaskedLM",
    "sequence": "ForSequenceClassification",
    "token": "ForTokenClassification",
    "answers": "ForQuestionAnswering",
}
RESNET: Json = NAMED | {"embedding_size": 8, "hidden_sizes": [16, 24], "depths": [2, 1]}
AST = STACK | NAMED | {"patch_size": 6, "frequency_stride": 4, "time_stride": 5}
AST |= {"max_length": 43, "num_mel_bins": 16, "layer_norm_eps": 0.01}
WAV2VEC2: Json = STACK | {
    "vocab_size": 12,
    "conv_dim": [8, 12, 12],
    "conv_kernel": [10, 4, 3],
    "conv_stride": [5, 4, 2],
    "num_conv_pos_embeddings": 6,
    "num_conv_pos_embedding_groups": 4,
    "layer_norm_eps": 0.01,
}


def make(kind: Any, config: Json, name: str) -> Any:
    """Also draws what `build` leaves: running statistics, and tokens that are no embedding."""
    model = build(kind, config, name)
    random = generator(f"{name}.buffers")
    for key, tensor in model.state_dict().items():
        if key.endswith("running_mean"):
            tensor.copy_((0.3 * torch.randn(tensor.shape, generator=random)).bfloat16())
        elif key.endswith("running_var"):
            tensor.copy_((0.5 + torch.rand(tensor.shape, generator=random)).bfloat16())
        elif key.endswith("patch_embeddings.projection.weight"):
            tensor /= 4
    save(model, name)
    return model


def add(cases: Cases, name: str, model: Any, inputs: Tensors, **fields: Any) -> None:
    """A case for each output. An image's features count as one row."""
    with torch.no_grad():
        outputs = model(**inputs)
    for key, value in outputs.items():

        def compute(model: Any, inputs: Tensors, key: str = key) -> Any:
            result = model(**inputs)[key]
            return result.flatten(1) if result.dim() == 4 else result

        expected, noise = record(model, inputs, compute)
        cases.tensors[f"{name}_{key}/expected"] = expected.float()
        described = {"output": key, "shape": value.shape, "outputs": sorted(outputs.keys())}
        common = {"kind": "forward", "noise": noise, "checkpoint": name}
        cases.add(f"{name}_{key}", inputs, common | described | fields)


def rename(source: str, name: str, change: Callable[[str], str], extra: Tensors) -> None:
    """The checkpoint `source`, as an older library spelled it."""
    tensors = load_file(FOLDER / source / "model.safetensors")
    config = json.loads((FOLDER / source / "config.json").read_text())
    save_raw(name, config, {change(key): value for key, value in tensors.items()} | extra)


def text_inputs(name: str, config: Any) -> Tensors:
    """Rows that are padded on the right, padded on the left, and masked here and there."""
    ids = random_ids(name, 3, 7)
    mask = torch.ones_like(ids)
    mask[0, 5:] = mask[1, :3] = 0
    ids[mask == 0] = config.pad_token_id
    mask[2, 1::3] = 0
    inputs = {"input_ids": ids, "attention_mask": mask}
    if getattr(config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = (torch.arange(7) > 3).long().repeat(3, 1)
    return inputs


def vocab_size(tokenizer: str) -> Json:
    return {"vocab_size": len(hf.AutoTokenizer.from_pretrained(f"{TOKENIZERS}/{tokenizer}"))}


def add_bert_family(cases: Cases) -> None:
    models = {}
    for prefix, (tokenizer, config) in TEXT_MODELS.items():
        for head, ending in HEADS.items():
            name = f"{prefix.lower()}_{head}"
            labels = NAMED if "Classification" in ending else {}
            untied = {"tie_word_embeddings": prefix != "Roberta"}
            kind = getattr(hf, prefix + ending)
            model = models[name] = make(
                kind, config | vocab_size(tokenizer) | labels | untied, name
            )
            add(cases, name, model, text_inputs(name, model.config))

    # As bert-base-uncased is published.
    rename(
        "bert_masked_lm",
        "bert_legacy",
        lambda key: key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"),
        {"bert.embeddings.position_ids": torch.arange(40)[None]},
    )
    model = models["bert_masked_lm"]
    positions = {"position_ids": torch.tensor([[30, 2, 39, 0]])}
    add(cases, "bert_legacy", model, {"input_ids": random_ids("legacy", 1, 4)} | positions)
    longest = {"input_ids": random_ids("longest", 1, 38)}
    options = {"output": "hidden_states"}
    base = models["roberta_answers"].roberta
    add(cases, "roberta_headless", base, longest, checkpoint="roberta_answers", options=options)


def add_clip(cases: Cases) -> None:
    config = STACK | vocab_size("clip") | {"projection_dim": 12, "layer_norm_eps": 0.01}
    ids = random_ids("clip", 3, 9)
    ids[0, 4:] = ids[1, 7] = 3
    mask = torch.ones_like(ids)
    mask[0, 5:] = mask[2, 2::3] = 0
    inputs = {"input_ids": ids, "attention_mask": mask}
    by_id = config | {"eos_token_id": 3, "bos_token_id": 0}
    add(cases, "clip_text", make(hf.CLIPTextModel, by_id, "clip_text"), inputs)
    legacy = config | {"eos_token_id": 2, "bos_token_id": 0, "hidden_act": "gelu"}
    model = make(hf.CLIPTextModelWithProjection, legacy, "clip_projected")
    add(cases, "clip_projected", model, inputs)
    vision = STACK | {"image_size": 4, "patch_size": 2, "num_hidden_layers": 1}
    whole = {"text_config": by_id, "vision_config": vision, "projection_dim": 12}
    make(hf.CLIPModel, whole, "clip")
    model = hf.CLIPTextModelWithProjection.from_pretrained(FOLDER / "clip", dtype=torch.float32)
    add(cases, "clip", model, inputs)


def add_resnet(cases: Cases) -> None:
    classifier = hf.ResNetForImageClassification
    unusual = {"downsample_in_first_stage": True, "downsample_in_bottleneck": True}
    variants: list[tuple[str, Any, Json]] = [
        ("resnet", classifier, {}),
        ("resnet_basic", classifier, {"layer_type": "basic", "hidden_sizes": [8, 12]}),
        ("resnet_base", hf.ResNetModel, unusual | {"hidden_act": "silu", "num_channels": 1}),
    ]
    for name, kind, changes in variants:
        model = make(kind, RESNET | changes, name)
        add(
            cases,
            name,
            model,
            {"pixel_values": random_floats(name, 2, model.config.num_channels, 21, 34)},
        )


def add_ast(cases: Cases) -> None:
    inputs = {"input_values": random_floats("ast", 2, 43, 16)}
    model = make(hf.ASTForAudioClassification, AST, "ast")
    add(cases, "ast", model, inputs)
    save_raw("ast_state_dict", model.config.to_diff_dict(), model.state_dict())
    add(cases, "ast_state_dict", model, inputs, options={"output": "logits"})
    add(cases, "ast_base", make(hf.ASTModel, AST | {"qkv_bias": False}, "ast_base"), inputs)


def add_wav2vec2(cases: Cases) -> None:
    # Quiet and off centre, so that the norm's epsilon and its mean both show.
    inputs = {"input_values": ((random_floats("wav2vec2", 2, 611) + 1) / 128).bfloat16().float()}
    masked = inputs | {"attention_mask": (torch.arange(611) < torch.tensor([[611], [333]])).int()}
    model = make(hf.Wav2Vec2ForCTC, WAV2VEC2, "wav2vec2")
    add(cases, "wav2vec2", model, inputs)
    spellings = {"0": "weight_g", "1": "weight_v"}
    pattern = re.compile(r"parametrizations\.weight\.original(\d)")
    rename("wav2vec2", "wav2vec2_legacy", lambda k: pattern.sub(lambda m: spellings[m[1]], k), {})
    add(cases, "wav2vec2_legacy", model, masked)
    stable = WAV2VEC2 | {"feat_extract_norm": "layer", "do_stable_layer_norm": True}
    stable |= {"conv_bias": True, "num_conv_pos_embeddings": 5}
    add(cases, "wav2vec2_stable", make(hf.Wav2Vec2ForCTC, stable, "wav2vec2_stable"), masked)
    add(cases, "wav2vec2_base", make(hf.Wav2Vec2Model, WAV2VEC2, "wav2vec2_base"), masked)


def main() -> None:
    cases = Cases("one_pass")
    for group in (add_bert_family, add_clip, add_resnet, add_ast, add_wav2vec2):
        group(cases)
    cases.write()


if __name__ == "__main__":
    main()
