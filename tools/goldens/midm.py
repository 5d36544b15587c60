"""Mi:dm in plain PyTorch, since transformers lacks it. It shares no code with npukit."""

import math
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn


class LayerNorm1p(nn.LayerNorm):  # type: ignore[misc]
    def forward(self, x: Any) -> Any:
        return nn.functional.layer_norm(x, x.shape[-1:], self.weight + 1, self.bias, self.eps)


def rotate(x: Any, width: int) -> Any:
    """Turns element i with element i + width / 2, as one complex number. x is [B,H,T,D]."""
    half = width // 2
    speeds = 10000.0 ** (-torch.arange(half, dtype=torch.float64) / half)
    angles = torch.arange(x.shape[2])[:, None] * speeds
    pairs = torch.complex(x[..., :half].double(), x[..., half:width].double())
    turned = pairs * torch.exp(1j * angles)
    return torch.cat([turned.real.to(x.dtype), turned.imag.to(x.dtype), x[..., width:]], dim=-1)


class Midm(nn.Module):  # type: ignore[misc]
    """Rotary positions, bias-free [out, in] matrices, and SwiGLU with the gate first."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.settings = config
        hidden, inner, vocab = config["n_embd"], config["n_inner"], config["vocab_size"]

        def linears(**shapes: tuple[int, int]) -> Any:
            return nn.ModuleDict({k: nn.Linear(*shape, bias=False) for k, shape in shapes.items()})

        def block() -> Any:
            attn = linears(c_attn=(hidden, 3 * hidden), c_proj=(hidden, hidden))
            mlp = linears(c_fc=(hidden, 2 * inner), c_proj=(inner, hidden))
            norms = {"ln_1": LayerNorm1p(hidden), "ln_2": LayerNorm1p(hidden)}
            return nn.ModuleDict({"attn": attn, "mlp": mlp, **norms})

        blocks = nn.ModuleList(block() for _ in range(config["n_layer"]))
        self.transformer = nn.ModuleDict(
            {"wte": nn.Embedding(vocab, hidden), "h": blocks, "ln_f": LayerNorm1p(hidden)}
        )
        self.lm_head = nn.Linear(hidden, vocab, bias=False)

    def forward(self, input_ids: Any) -> Any:
        x = self.transformer.wte(input_ids)
        for depth, block in enumerate(self.transformer.h, start=1):
            fused = block.attn.c_attn(block.ln_1(x)).unflatten(-1, (3, self.settings["n_head"], -1))
            q, k, v = fused.permute(2, 0, 3, 1, 4)
            width = int(q.shape[-1] * self.settings["rotary_percentage"])
            scale = 1 / math.sqrt(q.shape[-1])
            undone = self.settings.get("scale_qk_by_inverse_layer_idx")
            if self.settings["scale_attn_by_inverse_layer_idx"] and not undone:
                scale /= depth
            heads = nn.functional.scaled_dot_product_attention(
                rotate(q, width), rotate(k, width), v, is_causal=True, scale=scale
            )
            x = x + block.attn.c_proj(heads.transpose(1, 2).flatten(2))
            gate, up = block.mlp.c_fc(block.ln_2(x)).chunk(2, dim=-1)
            x = x + block.mlp.c_proj(nn.functional.silu(gate) * up)
        return SimpleNamespace(logits=self.lm_head(self.transformer.ln_f(x)))
