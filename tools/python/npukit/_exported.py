"""A PyTorch module on the device, through torch.export, compiled once for each shape of input."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from npukit import _core
from npukit._runtime import NPUConfig, open_runtime, tensors_of

# Beside a saved package: how its tensors map to the arguments and the result of `forward`.
SIGNATURE_FILE = "npukit_signature.json"


class _Flat(torch.nn.Module):
    """Owns the weights of `module`, and takes and gives lists of tensors."""

    def __init__(self, module: Any, call: Any) -> None:
        super().__init__()
        self.module = module
        self.call = call

    def forward(self, x: list[Any]) -> Any:
        return self.call(self.module, x)


@dataclass
class _Program:
    runtime: _core.Runtime
    structure: Any
    # For each leaf of the result, or None where it is None.
    dtypes: list[str | None]


def _describe(value: Any) -> str:
    return f"{value.dtype}{list(value.shape)}" if torch.is_tensor(value) else repr(value)


class ExportedForward:
    """Stands in for `forward(module, ...)`. Without a module, it has only what was saved."""

    def __init__(self, module: Any, forward: Any, npu_config: NPUConfig) -> None:
        self._module = module
        self._forward = forward
        self._npu_config = npu_config
        self._folder = tempfile.TemporaryDirectory(prefix="npukit-")
        # By the description of their arguments. The one that ran last is last.
        self._programs: dict[str, _Program] = {}

    @classmethod
    def load(cls, folder: Path, npu_config: NPUConfig) -> "ExportedForward":
        saved = json.loads((folder / SIGNATURE_FILE).read_text())
        loaded = cls(None, None, npu_config)
        loaded._programs[saved["arguments"]] = _Program(
            open_runtime(folder, npu_config),
            pytree.treespec_loads(saved["structure"]),
            saved["dtypes"],
        )
        return loaded

    @property
    def runtimes(self) -> list[_core.Runtime]:
        return [program.runtime for program in self._programs.values()]

    def save(self, path: Path, assets: Path) -> None:
        if not self._programs:
            raise ValueError(
                "this model is compiled for the shapes of its inputs; run it once before saving it"
            )
        arguments, program = list(self._programs.items())[-1]
        saved = {
            "arguments": arguments,
            "structure": pytree.treespec_dumps(program.structure),
            "dtypes": program.dtypes,
        }
        (assets / SIGNATURE_FILE).write_text(json.dumps(saved))
        program.runtime.save(str(path), str(assets))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = (args, dict(sorted(kwargs.items())))
        key = str(pytree.tree_map(_describe, arguments))
        leaves, spec = pytree.tree_flatten(arguments)
        tensors = tensors_of({f"x_{i}": x for i, x in enumerate(filter(torch.is_tensor, leaves))})
        known = self._programs.pop(key, None)
        program = self._programs[key] = known or self._compile(key, leaves, spec, tensors)
        outputs = program.runtime.forward(tensors)
        results = (outputs[f"output_{i}"] for i in range(len(outputs)))
        return pytree.tree_unflatten(
            [dtype and next(results).to(getattr(torch, dtype)) for dtype in program.dtypes],
            program.structure,
        )

    def _compile(self, key: str, leaves: list[Any], spec: Any, tensors: dict[str, Any]) -> _Program:
        if self._module is None:
            raise ValueError(
                f"the package was compiled for {next(iter(self._programs))}, and is given {key}"
            )
        found: dict[str, Any] = {}

        def call(module: Any, inputs: list[Any]) -> list[Any]:
            given = iter(inputs)
            args, kwargs = pytree.tree_unflatten(
                [next(given) if torch.is_tensor(x) else x for x in leaves], spec
            )
            outputs, found["structure"] = pytree.tree_flatten(
                self._forward(module, *args, **kwargs)
            )
            if not all(x is None or torch.is_tensor(x) for x in outputs):
                raise NotImplementedError("the model's result holds more than tensors")
            found["dtypes"] = [
                x if x is None else str(x.dtype).removeprefix("torch.") for x in outputs
            ]
            return [x for x in outputs if x is not None]

        path = Path(self._folder.name) / f"{len(self._programs)}.pt2"
        # Clones, since export takes two arguments that share their memory for one.
        example = [x.clone() for x in tensors.values()]
        with torch.inference_mode(False), torch.no_grad():
            torch.export.save(torch.export.export(_Flat(self._module, call), (example,)), path)
        return _Program(open_runtime(path, self._npu_config), **found)
