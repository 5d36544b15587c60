"""What all the model classes share.

A model is an instance of transformers' own class, built without weights, with one of ours mixed in
ahead of it. So `generate`, `pipeline` and whatever else reads a model find what they expect.
"""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import huggingface_hub
import torch
import transformers

from npukit import _core
from npukit._runtime import NPUConfig, open_runtime
from npukit._simulated import Simulated

_HUB_ARGUMENTS = ("revision", "token", "cache_dir", "local_files_only", "force_download")
_FILES = [
    "*.json",
    "*.jinja",
    "*.txt",
    "*.model",
    "model*.safetensors",
    "adapter_model.safetensors",
]
_PRECISIONS = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16"}


def precision_of(dtype: Any) -> dict[str, str]:
    if dtype in (None, "auto"):
        return {}
    name = str(dtype).removeprefix("torch.")
    if name not in _PRECISIONS:
        raise ValueError(f"`dtype` is {dtype}; it must be one of {', '.join(_PRECISIONS)}")
    return {"precision": _PRECISIONS[name]}


def download(name: str | os.PathLike[str], subfolder: str = "", **hub: Any) -> Path:
    """The folder of a hub id. A folder is itself."""
    if Path(name).is_dir():
        return Path(name) / subfolder
    patterns = [str(Path(subfolder) / pattern) for pattern in _FILES]
    return Path(
        huggingface_hub.snapshot_download(str(name), allow_patterns=patterns, **hub), subfolder
    )


class NPUPreTrainedModel(torch.nn.Module):
    # The name of transformers' Auto class.
    _auto: ClassVar[str]
    _runtime: _core.Runtime

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        /,
        npu_config: NPUConfig | None = None,
        *,
        subfolder: str = "",
        **kwargs: Any,
    ) -> Self:
        """Opens a hub id, a checkpoint's folder or a package.

        `npu_config` has the compile options, `device`, `device_options` and `threads`.
        """
        hub = {key: kwargs.pop(key) for key in _HUB_ARGUMENTS if key in kwargs}
        if npu_config is not None and not isinstance(npu_config, Mapping):
            raise TypeError(f"`npu_config` must be a dict, not a {type(npu_config).__name__}")
        options = {
            **precision_of(kwargs.pop("dtype", kwargs.pop("torch_dtype", None))),
            **(npu_config or {}),
        }
        if kwargs:
            raise TypeError(
                f"from_pretrained takes no `{next(iter(kwargs))}`; "
                "compile options go in `npu_config`"
            )
        folder = download(name, subfolder, **hub)
        if any(folder.glob("*.safetensors")):
            model = cls._open(folder, options)
        else:
            model = cls.from_model(
                getattr(transformers, cls._auto).from_pretrained(name, subfolder=subfolder, **hub),
                options,
            )
        model.config._name_or_path = model.name_or_path = str(name)
        return model

    @classmethod
    def from_model(cls, model: Any, npu_config: NPUConfig | None = None) -> Self:
        """From a model of transformers, with the weights that it has now."""
        if not isinstance(model, transformers.PreTrainedModel) or isinstance(
            model, NPUPreTrainedModel
        ):
            raise TypeError(
                f"`model` must be a model of transformers, not a {type(model).__name__}"
            )
        folder = tempfile.TemporaryDirectory(prefix="npukit-")
        model.save_pretrained(folder.name)
        opened = cls._open(Path(folder.name), npu_config or {})
        opened._checkpoint = folder
        opened.config._name_or_path = opened.name_or_path = model.name_or_path
        return opened

    @classmethod
    def _open(cls, folder: Path, npu_config: NPUConfig) -> Self:
        runtime = open_runtime(folder, npu_config)
        model = cls._shell(Path(runtime.folder()))
        model._runtime = runtime
        return model

    @classmethod
    def _shell(cls, folder: Path) -> Self:
        config = transformers.AutoConfig.from_pretrained(folder)
        with torch.device("meta"):
            model = getattr(transformers, cls._auto).from_config(config)
        own = type(model)
        # It keeps the name, by which pipelines know what a model is for.
        model.__class__ = type(own.__name__, (cls, own), {"__module__": own.__module__})
        if model.can_generate() and (folder / "generation_config.json").exists():
            model.generation_config = transformers.GenerationConfig.from_pretrained(folder)
        shell: Self = model.eval()
        return shell

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """Writes a package, whole or not at all. It has the checkpoint's tokenizer."""
        self._runtime.save(os.fspath(save_directory), "")

    @property
    def npu_config(self) -> dict[str, Any]:
        """The compile options, with every size filled in."""
        return dict(json.loads(self._runtime.options()))

    @property
    def simulated(self) -> Simulated:
        return Simulated([self._runtime])

    @property
    def device(self) -> torch.device:
        """Where the inputs and outputs are."""
        return torch.device("cpu")

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32

    def _apply(self, function: Any, recurse: bool = True) -> Self:
        """Serves `to`, `half`, `cuda` and their kind."""
        moved = function(torch.zeros(1))
        if (moved.device, moved.dtype) != (self.device, self.dtype):
            raise ValueError(
                f"the model cannot move to {moved.device} as {moved.dtype}; "
                "set `device` and `precision` in `npu_config`"
            )
        return self

    def train(self, mode: bool = True) -> Self:
        if mode:
            raise NotImplementedError("a compiled model cannot be trained")
        super().train(False)
        return self

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(
            "a compiled model's weights are fixed; change them before `from_model`"
        )

    resize_token_embeddings = load_adapter = load_state_dict
