"""Opens a model on a device, as an `npu_config` describes it."""

import json
import os
from collections.abc import Mapping
from typing import Any

import torch

from npukit import _core

NPUConfig = Mapping[str, Any]


def open_runtime(path: str | os.PathLike[str], npu_config: NPUConfig) -> _core.Runtime:
    options = dict(npu_config)
    device = options.pop("device", "sim")
    settings = options.pop("device_options", {})
    threads = options.pop("threads", 0)
    for name, value, kind in (
        ("device", device, str | os.PathLike),
        ("device_options", settings, Mapping),
        ("threads", threads, int),
    ):
        if not isinstance(value, kind):
            raise TypeError(f"npu_config: `{name}` cannot be a {type(value).__name__}")
    device = os.fspath(device)
    if device == "reference":
        raise ValueError(
            "npu_config: `device` cannot be the reference, "
            "whose libtorch would clash with torch's; use npukit.check"
        )
    if device == "sim" or device.startswith("sim:"):
        settings = {"profile": 1, **settings}
    return _core.open(
        os.fspath(path),
        json.dumps(options, default=os.fspath),
        device,
        [f"{key}={value}" for key, value in settings.items()],
        threads,
    )


def tensors_of(inputs: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    """Without those that are None. A tensor is copied only if it is not contiguous."""
    tensors = {}
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor):
            if name.endswith("_ids") and value.is_floating_point():
                raise TypeError(f"`{name}` is {value.dtype}; it must hold integers")
            tensors[name] = value.detach().contiguous()
        elif value is not None:
            raise TypeError(f"`{name}` is a {type(value).__name__}; the device takes only tensors")
    return tensors


def take_switches(arguments: dict[str, Any]) -> bool:
    """Removes the arguments of `forward` that are no inputs, and gives `return_dict`."""
    for name in ("output_attentions", "output_hidden_states", "output_router_logits"):
        if arguments.pop(name, None):
            raise NotImplementedError(f"`{name}` is not implemented: those stay on the device")
    return arguments.pop("return_dict", None) is not False
