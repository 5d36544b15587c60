"""A pipeline of diffusers, with its networks on the device."""

from collections.abc import Callable
from typing import Any

from npukit._simulated import Simulated


def _networks(pipeline: Any) -> list[Any]:
    networks = []
    for name, part in pipeline.components.items():
        if part is None:
            continue
        if name == "vae":
            networks += [
                getattr(part, each, None)
                for each in ("encoder", "quant_conv", "post_quant_conv", "decoder")
            ]
        elif name == "controlnet":
            networks += getattr(part, "nets", [part])
        elif name.startswith(("text_encoder", "unet", "transformer")):
            networks.append(part)
    return [network for network in networks if network is not None]


def offload_pipeline(
    pipeline: Any, npu_config: dict[str, Any] | None = None
) -> Callable[[], Simulated]:
    """Puts the text encoders, UNet, VAE and ControlNets on the device, in place.

    Each is compiled at its first call, with the weights that it has then, and again for other
    shapes. The result gives their time so far.
    """
    from npukit._exported import ExportedForward

    networks = _networks(pipeline)
    if not networks:
        raise ValueError("the pipeline has no text encoder, UNet, transformer or VAE")
    for network in networks:
        network.forward = ExportedForward(network.eval(), type(network).forward, npu_config or {})
    return lambda: Simulated(
        [runtime for network in networks for runtime in network.forward.runtimes]
    )
