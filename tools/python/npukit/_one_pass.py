"""Models that generate nothing. One without a family of npukit's own goes through torch.export."""

import inspect
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
import transformers
from transformers import modeling_outputs

from npukit import _core
from npukit._exported import SIGNATURE_FILE, ExportedForward
from npukit._model import NPUPreTrainedModel
from npukit._runtime import NPUConfig, take_switches, tensors_of
from npukit._simulated import Simulated

_TEXT_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "clip_text_model")

# By the name of their first tensor.
_OUTPUTS = {
    "logits": modeling_outputs.SequenceClassifierOutput,
    "start_logits": modeling_outputs.QuestionAnsweringModelOutput,
    "last_hidden_state": modeling_outputs.BaseModelOutputWithPooling,
}


class _OnePassModel(NPUPreTrainedModel):
    # The compile option `output` of a text encoder.
    _head: ClassVar[str | None] = None
    _exported: ExportedForward | None = None
    _folder: Path

    @classmethod
    def _open(cls, folder: Path, npu_config: NPUConfig) -> Self:
        if (folder / "adapter_config.json").exists():
            return super()._open(folder, npu_config)
        config = transformers.AutoConfig.from_pretrained(folder)
        shell = cls._shell(folder)
        shell._folder = folder
        if (folder / SIGNATURE_FILE).exists():
            shell._exported = ExportedForward.load(folder, npu_config)
            return shell
        if config.model_type in _TEXT_FAMILIES and cls._head:
            return super()._open(folder, {"output": cls._head, **npu_config})
        # The other families have the head of their checkpoint's class, and of CLIP only the text.
        is_same = config.architectures == [type(shell).__name__] and config.model_type != "clip"
        if is_same and _core.kind_of(config.to_json_string()) == "encodes":
            return super()._open(folder, npu_config)
        module = getattr(transformers, cls._auto).from_pretrained(folder, dtype=torch.float32)
        module.config.use_cache = False
        shell._exported = ExportedForward(module, type(module).forward, npu_config)
        return shell

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("labels") is not None:
            raise NotImplementedError(
                "`labels` is not implemented; compute the loss from the logits"
            )
        names = list(inspect.signature(super().forward).parameters)
        kwargs.update(zip(names, args, strict=False))
        if self._exported is not None:
            return_dict = kwargs.pop("return_dict", None) is not False
            result = self._exported(**{name: x for name, x in kwargs.items() if x is not None})
        else:
            return_dict = take_switches(kwargs)
            kwargs.pop("use_cache", None)
            outputs = self._runtime.forward(tensors_of(kwargs))
            result = next(kind for name, kind in _OUTPUTS.items() if name in outputs)(**outputs)
        return result if return_dict else result.to_tuple()

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """An exported model is saved for the shapes that it last ran on."""
        if self._exported is None:
            super().save_pretrained(save_directory)
            return
        with tempfile.TemporaryDirectory(prefix="npukit-") as assets:
            for pattern in ("*config.json", "tokenizer*", "vocab.*", "merges.txt", "*.model"):
                for file in self._folder.glob(pattern):
                    shutil.copyfile(file, Path(assets) / file.name)
            self._exported.save(Path(save_directory), Path(assets))

    @property
    def npu_config(self) -> dict[str, Any]:
        runtimes = [self._runtime] if self._exported is None else self._exported.runtimes
        return dict(json.loads(runtimes[-1].options())) if runtimes else {}

    @property
    def simulated(self) -> Simulated:
        return Simulated([self._runtime] if self._exported is None else self._exported.runtimes)


class NPUModelForFeatureExtraction(_OnePassModel):
    _auto = "AutoModel"
    _head = "hidden_states"


class NPUModelForMaskedLM(_OnePassModel):
    _auto = "AutoModelForMaskedLM"
    _head = "masked_lm"


class NPUModelForSequenceClassification(_OnePassModel):
    _auto = "AutoModelForSequenceClassification"
    _head = "sequence_classification"


class NPUModelForTokenClassification(_OnePassModel):
    _auto = "AutoModelForTokenClassification"
    _head = "token_classification"


class NPUModelForQuestionAnswering(_OnePassModel):
    _auto = "AutoModelForQuestionAnswering"
    _head = "question_answering"


class NPUModelForImageClassification(_OnePassModel):
    _auto = "AutoModelForImageClassification"


class NPUModelForAudioClassification(_OnePassModel):
    _auto = "AutoModelForAudioClassification"


class NPUModelForCTC(_OnePassModel):
    _auto = "AutoModelForCTC"


class NPUModelForObjectDetection(_OnePassModel):
    _auto = "AutoModelForObjectDetection"


class NPUModelForSemanticSegmentation(_OnePassModel):
    _auto = "AutoModelForSemanticSegmentation"


class NPUModelForDepthEstimation(_OnePassModel):
    _auto = "AutoModelForDepthEstimation"


NPUModel = NPUModelForFeatureExtraction
