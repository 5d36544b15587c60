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
    cases.write()


if __name__ == "__main__":
    main()
