"""Exported programs that choose among values, some of which are NaN or infinite.

tools/oracle -m tools.goldens.selection
"""

import math
from typing import Any

import torch

from tools.goldens.archives import ArchiveCases
from tools.goldens.exported import family
from tools.goldens.model_cases import Tensors


def choices(x: Any, y: Any, odd: Any) -> Tensors:
    """`x` is [2,3,8] and `y` is [3,8]. `odd` is like `x`, with NaNs and infinities."""
    other = odd.roll(1, 0)
    return {
        "roots": torch.where(x > 0, x.sqrt(), y),
        "ratios": torch.where(y.relu() == 0, x, x / y.relu()),
        "finite": torch.where(odd.isfinite(), odd, y),
        "filled": odd.masked_fill(odd.isnan() | odd.isinf(), 2.5),
        "bounded": torch.where((odd >= -1) & (odd <= 1), odd, 0),
        "order": (odd < other) + 2 * (odd <= other) + 4 * (odd > 0) + 8 * (odd >= other),
        "equality": (odd == other) + 2 * (odd != odd) + 4 * (odd == -math.inf),
        "limits": (odd < math.inf) + 2 * (odd > -math.inf) + 4 * (odd > math.inf),
    }


def ranks(x: Any, y: Any, odd: Any) -> Tensors:
    scores, experts = (x @ y.t()).softmax(-1).topk(2)
    return {
        "largest": x.topk(3).values,
        "smallest": x.topk(2, dim=1, largest=False).values,
        "places": x.mT.topk(5, dim=1).indices,
        "routed": (scores[..., None] * y[experts]).sum(-2),
        "picked": (x * 2).gather(-1, y.topk(4).indices.expand(2, 3, 4)),
        "sorted": x.sort(0).values + 2 * x.sort(descending=True).values,
        "stable": odd.sort(stable=True).indices,
        "reversed": odd.argsort(stable=True, descending=True),
        "integers": (x > 0).long().sort(stable=True, dim=1).indices,
        "constant": x + torch.tensor([3.0, 1, 4, 1, 5, 9, 2, 6]).sort().values,
    }


def nans(x: Any, y: Any, odd: Any) -> Tensors:
    """Results that hold NaNs, which are recorded as 7 and the infinities as 5 and -5."""
    other, order = odd.roll(1, 0), (x > 0).long().sum(-1)
    blocked = x.masked_fill(odd.isfinite().logical_not() | (y > 0), -math.inf)
    results = {
        "maximum": torch.maximum(odd, other) + 2 * torch.min(x, odd),
        "clamp": odd.clamp(-0.25, 2) + x.clamp(min=other),
        "relu": odd.nan_to_num(math.nan, 3, -3).relu(),
        "pooled": torch.nn.functional.max_pool1d(odd, 2),
        "amax": odd.amax(1),
        "min": odd.min(0).values,
        "argmax": odd.argmax(-1) + 10 * odd.argmin(-1) + 100 * odd.max(-1).indices,
        "gathered": odd.gather(-1, order[..., None].clamp(max=7)),
        "indexed": odd.permute(2, 0, 1)[order.clamp(max=7)],
        "softmax": blocked.softmax(1),
    }
    return {name: value.nan_to_num(7, 5, -5) for name, value in results.items()} | {
        "defaults": odd.nan_to_num() == torch.finfo(torch.float32).max
    }


def narrow(x: Any, a: Any, b: Any) -> Tensors:
    """`a` and `b` are uint8. Comparisons make one unit of the last place count."""
    signed = a.to(torch.int8)
    return {
        "difference": a - b,
        "product": (a * b + 200) // 3,
        "signed": -signed.abs() - 100,
        "short": a.short() * 999,
        "converted": (x * 300).long().to(torch.uint8),
        "in_place": a.clone().add_(b),
        "half": x.half().float() > x,
        "bfloat": x.bfloat16().float() > x,
        "half_product": (x.half() * 3).float() > x.half().float() * 3,
        "overflow": (x * 1e5).half().isinf(),
        "constant": x + (torch.tensor(2049.0).half().float() - 2048),
    }


def guarded(ids: Any, table: Any) -> Tensors:
    return {"odd": (ids[0] * 3) % 2, "rows": table[ids[1]], "picked": table.gather(1, ids[2:])}


def main() -> None:
    torch.manual_seed(0)
    cases = ArchiveCases("selection")
    x, y, odd = torch.randn(2, 3, 8), torch.randn(3, 8), torch.randn(2, 3, 8)
    # Each special value meets each other, and itself, across the first axis.
    special = torch.tensor([math.nan, math.inf, -math.inf, 0.5])
    odd.view(2, 24)[:, :16] = torch.cartesian_prod(special, special).t()
    inputs = {"x": x, "y": y, "odd": odd}
    cases.export("choices", family(choices), inputs)
    cases.export("ranks", family(ranks), inputs, ops={"top_k": 11})
    cases.export("nans", family(nans), inputs)
    a, b = torch.randint(256, (2, 40), dtype=torch.uint8)
    cases.export("narrow", family(narrow), {"x": x, "a": a, "b": b})
    ids = torch.tensor([[5_000_001, 2], [-3, 2], [7, 0]])
    cases.export("guarded", family(guarded), {"ids": ids, "table": y})
    cases.write()


if __name__ == "__main__":
    main()
