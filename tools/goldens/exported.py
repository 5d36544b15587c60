"""Programs as users export them, with PyTorch's results, and programs that must be refused.

tools/oracle -m tools.goldens.exported
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from tools.goldens import aten_ops
from tools.goldens.archives import ArchiveCases, save_small, seeded
from tools.goldens.model_cases import Tensors

TESTDATA = Path("sdk/frontend/testdata")


class Function(nn.Module):  # type: ignore[misc]
    """A function as a module. It finds `parts` as attributes of its first argument."""

    def __init__(self, function: Callable[..., Any], **parts: Any) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *arguments: Any, **inputs: Any) -> Any:
        return self.function(self, *arguments, **inputs)


def family(function: Callable[..., Any]) -> Function:
    return Function(lambda _, **inputs: function(**inputs))


def spelled_out(m: Any, x: Any) -> Any:
    """Norms and activations without their ATen ops."""
    centred = x - x.mean(-1, keepdim=True)
    variance = x.var(-1, keepdim=True, unbiased=False)
    cubic = math.sqrt(2 / math.pi) * (x + 0.044715 * torch.pow(x, 3))
    return (
        m.gain * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)),
        centred / torch.sqrt(variance + 1e-5) * m.gain + m.bias,
        0.5 * x * (1 + torch.tanh(cubic)),
        x * 0.5 * (1 + torch.erf(x / math.sqrt(2))),
        x * torch.sigmoid(x),
    )


def stored(m: Any, ids: Any) -> Any:
    """Tied weights, both kinds of buffer, a plain attribute, and a constant made on the way."""
    with torch.no_grad():
        shift = m.passing * m.attribute + torch.tensor([1.0, 2.0, 3.0, 4.0])
    return {"logits": m.head(m.table(ids) * m.kept + shift), "nested": {"ids": [ids + 1]}}


def stored_model() -> Any:
    model = Function(stored, table=nn.Embedding(9, 4), head=nn.Linear(4, 9, bias=False))
    model.head.weight = model.table.weight
    model.register_buffer("kept", torch.randn(4, 3).t())
    model.register_buffer("passing", torch.randn(4), persistent=False)
    model.attribute = torch.randn(3, 1)
    return model


def mlp() -> Any:
    return seeded(nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Dropout(), nn.Linear(16, 4)), "mlp")


def cnn() -> Any:
    def block(*convolution: Any) -> Any:
        return nn.Sequential(nn.Conv2d(*convolution), nn.BatchNorm2d(8), nn.ReLU(inplace=True))

    def forward(m: Any, image: Any) -> Any:
        x = m.stem(image)
        y = m.body(x)
        y += x
        return m.head(y)

    head = nn.Sequential(nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5))
    return Function(forward, stem=block(3, 8, 3, 2, 1), body=block(8, 8, 3, 1, 1), head=head)


def add_modules(cases: ArchiveCases) -> None:
    x = torch.randn(2, 3, 8)
    for dtype in torch.float32, torch.bfloat16, torch.float16:
        name = f"mlp_{str(dtype).removeprefix('torch.')}"
        cases.export(name, mlp().to(dtype), {"input": x.to(dtype)}, ops={"linear": 2})
    vectors = {name: nn.Parameter(torch.randn(8)) for name in ("gain", "bias")}
    fused = {"rms_norm": 1, "layer_norm": 1, "activation": 3, "mean": 0, "mul": 0}
    cases.export("spelled_out", Function(spelled_out, **vectors), {"x": x}, ops=fused)
    cases.export("stored", stored_model(), {"ids": torch.randint(9, (2, 3))})
    folded = {"conv": 2, "batch_norm": 0, "activation": 0, "add": 0, "transpose": 1}
    cases.export("cnn", seeded(cnn(), "cnn"), {"image": torch.randn(2, 3, 9, 8)}, ops=folded)
    transformer = seeded(nn.Transformer(8, 2, 1, 1, 16, batch_first=True), "transformer")
    inputs = {
        "src": torch.randn(2, 5, 8),
        "tgt": x,
        "tgt_mask": nn.Transformer.generate_square_subsequent_mask(3),
        "src_key_padding_mask": torch.arange(5) >= torch.tensor([[5], [3]]),
    }
    causal = Function(lambda m, **x: m.net(**x, tgt_is_causal=False), net=transformer)
    cases.export("transformer", causal, inputs, ops={"attention": 3})
    recurrent = Function(
        lambda m, x: (m.lstm(x)[0], m.lstm(x[:1])[1], m.gru(x)),
        lstm=nn.LSTM(8, 4, 2, batch_first=True),
        gru=nn.GRU(8, 4, bidirectional=True),
    )
    cases.export("recurrent", seeded(recurrent, "recurrent"), {"x": x})


def add_transformers(cases: ArchiveCases) -> None:
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 24,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    ids = torch.randint(3, 20, (2, 6))
    mask = (torch.arange(6) < torch.tensor([[6], [4]])).long()
    text = {"input_ids": ids.masked_fill(mask == 0, 1), "attention_mask": mask}
    llama = {"vocab_size": 20, "num_key_value_heads": 1, "use_cache": False}
    models: list[tuple[str, Any, dict[str, Any], Tensors]] = [
        (
            "roberta",
            transformers.RobertaModel,
            {"vocab_size": 20, "max_position_embeddings": 9},
            text,
        ),
        ("llama", transformers.LlamaForCausalLM, llama, text),
        (
            "vit",
            transformers.ViTForImageClassification,
            {"image_size": 8, "patch_size": 4, "num_labels": 7},
            {"pixel_values": torch.randn(2, 3, 8, 8)},
        ),
    ]
    for name, kind, fields, inputs in models:
        model = seeded(kind(kind.config_class(**sizes, **fields)), name)
        norm = "rms_norm" if name == "llama" else "layer_norm"
        cases.export(name, model, inputs, ops={"attention": 1, "softmax": 0, norm: 3})


def save_testdata() -> None:
    """For the tests of refusals, and the fuzzer's seeds."""
    x = torch.randn(2, 8)
    export = torch.export.export
    save_small(export(mlp(), (x,)), TESTDATA / "mlp.pt2")
    dynamic = ({0: torch.export.Dim("batch")},)
    save_small(export(mlp(), (x,), dynamic_shapes=dynamic), TESTDATA / "dynamic.pt2")
    lacking = Function(
        lambda m, x: m.second(m.first(x)).lgamma(),
        first=Function(lambda _, x: x.digamma()),
        second=nn.Sequential(nn.ReLU(), Function(lambda _, x: x.digamma().erfinv())),
    )
    save_small(export(lacking, (x,)), TESTDATA / "lacking.pt2")
    training = nn.Sequential(nn.BatchNorm1d(8), nn.Dropout())
    save_small(export(training, (x,)), TESTDATA / "training.pt2")
    save_small(export(Function(lambda _, x: x[x > 0]), (x,)), TESTDATA / "data_dependent.pt2")


def main() -> None:
    torch.manual_seed(0)
    cases = ArchiveCases("exported")
    rows = {"x": torch.randn(2, 3, 8), "y": torch.randn(3, 8), "n": torch.randint(8, (2, 3))}
    for function in aten_ops.arithmetic, aten_ops.movement, aten_ops.reductions:
        cases.export(function.__name__, family(function), rows)
    picture = {"x": torch.randn(1, 4, 7, 6), "w": torch.randn(4, 2, 3, 3)}
    cases.export("images", family(aten_ops.images), picture)
    keep = torch.arange(5) < torch.tensor([[5], [3]])
    heads = {"q": torch.randn(2, 4, 5, 8), "k": torch.randn(2, 2, 5, 8), "keep": keep}
    cases.export("attention", family(aten_ops.attention), heads, ops={"attention": 7, "softmax": 0})
    add_modules(cases)
    add_transformers(cases)
    cases.write()
    save_testdata()


if __name__ == "__main__":
    main()
