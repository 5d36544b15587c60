"""The entry point that vLLM calls in every process, before it can itself be imported."""

import os

VERSION = "0.36.0"


def register() -> str | None:
    """On a machine with a GPU, npukit steps in only if VLLM_PLUGINS names it."""
    import torch

    is_named = "npukit" in os.environ.get("VLLM_PLUGINS", "").split(",")
    if is_named or torch.cuda.device_count() == 0:
        return "npukit._vllm_platform.NPUPlatform"
    return None
