"""What a device has counted."""

import html
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from npukit._core import Runtime


class Simulated:
    """A model's time on its device since it was opened, up to when this was taken."""

    def __init__(self, runtimes: "Sequence[Runtime]") -> None:
        self._runtimes = runtimes
        totals: dict[str, float] = defaultdict(float)
        for runtime in runtimes:
            for name, value in runtime.counters().items():
                totals[name] += value
        self.counters = dict(totals)
        self.cycles = round(totals["cycles"])
        self.seconds = totals["seconds"]

    @property
    def profile(self) -> dict[str, Any]:
        """As `--profile` writes it, of the graphs that were compiled last."""
        return dict(json.loads(self._report("profile")))

    def table(self) -> str:
        return self._report("table")

    def html(self) -> str:
        return self._report("html")

    def _report(self, kind: str) -> str:
        if not self._runtimes:
            raise ValueError("the model has not run yet")
        return self._runtimes[-1].report(kind)

    def __repr__(self) -> str:
        return f"Simulated(cycles={self.cycles}, seconds={self.seconds:.6g})"

    def _repr_html_(self) -> str | None:
        if not self.cycles:
            return None
        # A frame keeps the page's style out of the notebook.
        return f'<iframe srcdoc="{html.escape(self.html())}" width="100%" height="600"></iframe>'
