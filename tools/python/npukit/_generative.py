"""Models that generate, under transformers' own `generate`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import torch
from transformers import modeling_outputs
from transformers.generation.utils import ALL_CACHE_NAMES

from npukit import _core
from npukit._model import NPUPreTrainedModel
from npukit._runtime import NPUConfig, take_switches, tensors_of

# transformers has renamed `past_key_values`. Its loops use this name, and a caller may use either.
_CACHE: str = ALL_CACHE_NAMES[0]


def _take_cache(arguments: dict[str, Any]) -> Any:
    given = [arguments.pop(name, None) for name in ("past_key_values", "cache")]
    return given[1] if given[0] is None else given[0]


class NPUCache:
    """`past_key_values`, whose keys and values stay on the device."""

    is_compileable = False
    is_croppable = True

    def __init__(self, runtime: _core.Runtime) -> None:
        self.runtime = runtime
        self.batch = _core.Batch()
        # Padding included.
        self.length = 0

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.length

    def reorder_cache(self, beam_idx: torch.Tensor) -> None:
        self.runtime.reorder(self.batch, beam_idx.tolist())

    def crop(self, max_length: int) -> None:
        """A negative length counts from the end, and 0 takes nothing off."""
        excess = max(self.length - max_length, 0) if max_length > 0 else -max_length
        self.runtime.crop(self.batch, int(excess))
        self.length -= int(excess)

    def activate_past_recording(self, **kwargs: Any) -> None:
        """It can always be cropped."""

    def __deepcopy__(self, memo: Any) -> "NPUCache":
        copy = NPUCache(self.runtime)
        copy.batch, copy.length = self.batch.copy(), self.length
        return copy


@contextlib.contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Between steps, torch's idle threads would spin on the cores that the simulator needs."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class _GenerativeModel(NPUPreTrainedModel):
    @classmethod
    def _open(cls, folder: Path, npu_config: NPUConfig) -> Self:
        is_package = (folder / "decoder.safetensors").exists()
        return super()._open(
            folder, npu_config if is_package else {"output": "logits", **npu_config}
        )

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        with _one_torch_thread():
            return super().generate(*args, **kwargs)

    def _validate_model_kwargs(self, model_kwargs: dict[str, Any]) -> None:
        """`forward` names what it does not take."""

    def _prepare_cache_for_generation(
        self, generation_config: Any, model_kwargs: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        if generation_config.use_cache is not False:
            model_kwargs[_CACHE] = self._cache(_take_cache(model_kwargs))

    def _cache(self, given: Any) -> NPUCache:
        if isinstance(given, NPUCache) and given.runtime is self._runtime:
            return given
        if given is not None and not (
            hasattr(given, "get_seq_length") and given.get_seq_length() == 0
        ):
            raise TypeError("`past_key_values` must be one that this model returned")
        return NPUCache(self._runtime)

    def _logits(
        self, cache: NPUCache, inputs: dict[str, Any], prefix: str, keep: int
    ) -> torch.Tensor:
        """`prefix` is that of the names of the decoder's inputs."""
        if not isinstance(keep, int):
            raise NotImplementedError("`logits_to_keep` must be a number")
        tensors = tensors_of(inputs)
        main = tensors.get(f"{prefix}input_ids", tensors.get(f"{prefix}inputs_embeds"))
        if main is None or main.dim() < 2:
            raise ValueError(f"`{prefix}input_ids` must be given, as [batch, tokens]")
        tokens = main.shape[1]
        if cache.length == 0:
            logits = self._runtime.begin(cache.batch, tensors, keep != 1)
        else:
            _check_continuation(tensors, prefix, tokens, cache.length)
            logits = self._runtime.extend(cache.batch, main, keep != 1)
        cache.length += tokens
        return logits[:, -keep:]


def _check_continuation(
    tensors: dict[str, torch.Tensor], prefix: str, tokens: int, seen: int
) -> None:
    """After a cache, the device takes plain tokens, which count on from it."""
    for name in ("pixel_values", f"{prefix}inputs_embeds"):
        if name in tensors:
            raise NotImplementedError(f"`{name}` after `past_key_values` is not implemented")
    mask = tensors.get(f"{prefix}attention_mask")
    if mask is not None and not mask[..., -tokens:].all():
        raise NotImplementedError("`attention_mask` cannot mask a token after `past_key_values`")
    if (positions := tensors.get(f"{prefix}position_ids")) is not None:
        end = seen + tokens if mask is None else mask.sum(-1, keepdim=True)
        if not (positions == torch.arange(-tokens, 0) + end).all():
            raise NotImplementedError("`position_ids` must count on from `past_key_values`")


class _DecoderOnlyModel(_GenerativeModel):
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        *,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        use_cache: bool | None = None,
        logits_to_keep: int = 0,
        **kwargs: Any,
    ) -> Any:
        return_dict = take_switches(kwargs)
        cache = self._cache(_take_cache(kwargs))
        kwargs.update(
            input_ids=input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds
        )
        logits = self._logits(cache, kwargs, "", logits_to_keep)
        result = modeling_outputs.CausalLMOutputWithPast(
            loss=None if labels is None else _cross_entropy(logits[:, :-1], labels[:, 1:]),
            logits=logits,
            **{_CACHE: None if use_cache is False else cache},
        )
        return result if return_dict else result.to_tuple()

    def prepare_inputs_for_generation(
        self,
        input_ids: torch.Tensor,
        next_sequence_length: int | None = None,
        inputs_embeds: torch.Tensor | None = None,
        is_first_iteration: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        cache = kwargs.get(_CACHE)
        seen = 0 if cache is None else cache.length
        # LongRoPE encodes every position otherwise once the text passes its original length.
        switch = getattr(self.config, "original_max_position_embeddings", None) or 0
        if 0 < seen <= switch < input_ids.shape[1] and "longrope" in str(
            self.config.rope_parameters
        ):
            kwargs[_CACHE], seen = None, 0
        if seen == 0:
            main = (
                {"input_ids": input_ids}
                if inputs_embeds is None
                else {"inputs_embeds": inputs_embeds}
            )
            return {**main, **kwargs}
        if not is_first_iteration:
            kept = (_CACHE, "attention_mask", "use_cache", "logits_to_keep")
            kwargs = {name: kwargs[name] for name in kept if name in kwargs}
        return {
            "input_ids": input_ids[:, -next_sequence_length if next_sequence_length else seen :],
            **kwargs,
        }


def _cross_entropy(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


class _Encoder:
    """What `get_encoder` gives."""

    def __init__(self, runtime: _core.Runtime, name: str) -> None:
        self.runtime = runtime
        self.main_input_name = name

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        kwargs.update(zip((self.main_input_name, "attention_mask"), args, strict=False))
        take_switches(kwargs)
        is_text = self.main_input_name == "input_ids"
        if not is_text:
            # As in transformers, Whisper hears its padding.
            kwargs.pop("attention_mask", None)
        states = self.runtime.encode(tensors_of(kwargs))
        length = kwargs["input_ids"].shape[-1] if is_text else None
        return modeling_outputs.BaseModelOutput(last_hidden_state=states[:, :length])

    __call__ = forward


class _EncoderDecoderModel(_GenerativeModel):
    def get_encoder(self, modality: str | None = None) -> _Encoder:
        return _Encoder(self._runtime, self.main_input_name)

    def forward(
        self,
        inputs: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        decoder_input_ids: torch.Tensor | None = None,
        decoder_attention_mask: torch.Tensor | None = None,
        encoder_outputs: Any = None,
        labels: torch.Tensor | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        return_dict = take_switches(kwargs)
        main = kwargs.pop(self.main_input_name, inputs)
        adapters = kwargs.pop("adapter_ids", None)
        cache = self._cache(_take_cache(kwargs))
        if unknown := [name for name, value in kwargs.items() if value is not None]:
            raise TypeError(f"the model takes no `{unknown[0]}`")
        if encoder_outputs is None:
            encoder_outputs = self.get_encoder()(main, attention_mask, adapter_ids=adapters)
        if decoder_input_ids is None and labels is not None:
            start = torch.full_like(labels[:, :1], self.config.decoder_start_token_id)
            shifted = torch.cat([start, labels[:, :-1]], dim=1)
            decoder_input_ids = shifted.masked_fill(shifted == -100, self.config.pad_token_id)
        given = {
            "decoder_input_ids": decoder_input_ids,
            "decoder_attention_mask": decoder_attention_mask,
        }
        if cache.length == 0:
            mask = attention_mask if self.main_input_name == "input_ids" else None
            given.update(
                encoder_states=encoder_outputs[0], attention_mask=mask, adapter_ids=adapters
            )
        logits = self._logits(cache, given, "decoder_", 0)
        result = modeling_outputs.Seq2SeqLMOutput(
            loss=None if labels is None else _cross_entropy(logits, labels),
            logits=logits,
            **{_CACHE: None if use_cache is False else cache},
            encoder_last_hidden_state=encoder_outputs[0],
        )
        return result if return_dict else result.to_tuple()


class NPUModelForCausalLM(_DecoderOnlyModel):
    _auto = "AutoModelForCausalLM"


class NPUModelForImageTextToText(_DecoderOnlyModel):
    _auto = "AutoModelForImageTextToText"


class NPUModelForSeq2SeqLM(_EncoderDecoderModel):
    _auto = "AutoModelForSeq2SeqLM"


class NPUModelForSpeechSeq2Seq(_EncoderDecoderModel):
    _auto = "AutoModelForSpeechSeq2Seq"

    def _postprocess_outputs(self, seek_outputs: Any, *args: Any, **kwargs: Any) -> Any:
        # Whisper would split the cache's tensors by row.
        if not torch.is_tensor(seek_outputs):
            seek_outputs = type(seek_outputs)(**{**seek_outputs, _CACHE: None})
        return super()._postprocess_outputs(seek_outputs, *args, **kwargs)
