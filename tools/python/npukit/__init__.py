"""transformers' models on a simulated NPU, or on a vendor's device. Public API: `__all__`."""

import importlib
from typing import TYPE_CHECKING, Any

from npukit._commands import certify, check, estimate, size, sweep, traffic

if TYPE_CHECKING:
    from npukit._diffusers import offload_pipeline
    from npukit._generative import (
        NPUModelForCausalLM,
        NPUModelForImageTextToText,
        NPUModelForSeq2SeqLM,
        NPUModelForSpeechSeq2Seq,
    )
    from npukit._one_pass import (
        NPUModel,
        NPUModelForAudioClassification,
        NPUModelForCTC,
        NPUModelForDepthEstimation,
        NPUModelForFeatureExtraction,
        NPUModelForImageClassification,
        NPUModelForMaskedLM,
        NPUModelForObjectDetection,
        NPUModelForQuestionAnswering,
        NPUModelForSemanticSegmentation,
        NPUModelForSequenceClassification,
        NPUModelForTokenClassification,
    )
    from npukit._simulated import Simulated

__all__ = [
    "NPUModel",
    "NPUModelForAudioClassification",
    "NPUModelForCTC",
    "NPUModelForCausalLM",
    "NPUModelForDepthEstimation",
    "NPUModelForFeatureExtraction",
    "NPUModelForImageClassification",
    "NPUModelForImageTextToText",
    "NPUModelForMaskedLM",
    "NPUModelForObjectDetection",
    "NPUModelForQuestionAnswering",
    "NPUModelForSemanticSegmentation",
    "NPUModelForSeq2SeqLM",
    "NPUModelForSequenceClassification",
    "NPUModelForSpeechSeq2Seq",
    "NPUModelForTokenClassification",
    "Simulated",
    "certify",
    "check",
    "estimate",
    "offload_pipeline",
    "size",
    "sweep",
    "traffic",
]


def __getattr__(name: str) -> Any:
    # torch takes seconds to import, and the command line needs none of it.
    for part in ("_simulated", "_diffusers", "_generative", "_one_pass") if name in __all__ else ():
        module = importlib.import_module(f"npukit.{part}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'npukit' has no attribute {name!r}")
