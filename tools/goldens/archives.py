"""Archives small enough to commit, and cases that record what PyTorch makes of their programs."""

import copy
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from tools.goldens.model_cases import FOLDER, CaseGroup, Tensors, sharpen

ARCHIVES = FOLDER / "exported"


def drop_traces(value: Any) -> Any:
    """Stack traces are most of an archive, and name the paths of the machine that made it."""
    if isinstance(value, list):
        return [drop_traces(item) for item in value]
    if not isinstance(value, dict):
        return value
    dropped = {"stack_trace", "from_node", "source_fn_stack", "torch_fn"}
    return {key: drop_traces(item) for key, item in value.items() if key not in dropped}


def entries_of(archive: Any) -> dict[str, bytes]:
    """Of a path or an open file, without the traces, the example inputs and the random id."""
    entries = {}
    with zipfile.ZipFile(archive) as source:
        for name in source.namelist():
            inner, data = name.partition("/")[2], source.read(name)
            if inner.endswith(".json"):
                data = json.dumps(drop_traces(json.loads(data)), separators=(",", ":")).encode()
            if "sample_inputs" not in inner and "serialization_id" not in inner:
                entries[inner] = data
    return entries


def write_entries(entries: dict[str, bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as target:
        for name, data in entries.items():
            target.writestr(zipfile.ZipInfo(f"a/{name}"), data, zipfile.ZIP_DEFLATED, 9)


def saved(exported: Any) -> io.BytesIO:
    archive = io.BytesIO()
    torch.export.save(exported, archive)
    return archive


def save_small(exported: Any, path: Path) -> None:
    write_entries(entries_of(saved(exported)), path)


def seeded(model: Any, name: str) -> Any:
    """Sharp weights of three significant bits, which deflate well, and running statistics."""
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in sharpen(model, name).parameters():
            weight.copy_(weight.to(torch.float8_e5m2))
        for key, buffer in model.named_buffers():
            if key.endswith(("running_mean", "running_var")):
                buffer.uniform_(0.5, 1.5)
    return model


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The tensors of a result, under the names that docs/torch-export.md gives them."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, f"{path}_{key}" if path else key)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path or 'output'}_{index}")
    elif value is not None:
        yield path or "output", value


class ArchiveCases(CaseGroup):
    """Of an exported program."""

    def add(self, name: str, inputs: Tensors, result: Any, **fields: Any) -> None:
        """`fields` are `archives`, and perhaps `ops`: how many of each the compiled graph has."""
        for side, tensors in ("in", inputs.items()), ("out", leaves(result)):
            for key, tensor in tensors:
                stored = tensor.float() if side == "out" else tensor
                assert side == "in" or not stored.isnan().any(), f"{name}: {key}"
                self.tensors[f"{name}/{side}/{key}"] = stored.detach().contiguous().clone()
        self.cases.append({"name": name, "torch": torch.__version__, **fields})

    def export(self, name: str, model: Any, inputs: Tensors, **fields: Any) -> None:
        """Saves the program as it is exported, and again in Core ATen."""
        exported = torch.export.export(model.eval(), (), copy.deepcopy(inputs))
        archives = [f"{name}.pt2", f"{name}_core.pt2"]
        save_small(exported, ARCHIVES / archives[0])
        save_small(exported.run_decompositions(), ARCHIVES / archives[1])
        wide = {k: v.float() if v.is_floating_point() else v for k, v in inputs.items()}
        result = copy.deepcopy(model).float()(**copy.deepcopy(wide))
        self.add(name, inputs, result, archives=archives, **fields)
