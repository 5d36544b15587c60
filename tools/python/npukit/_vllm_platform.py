"""npukit as a platform of vLLM: what it changes in a configuration, and what it refuses."""

import importlib.metadata
from typing import Any

from vllm.exceptions import VLLMValidationError
from vllm.platforms.interface import Platform, PlatformEnum

from npukit._vllm_plugin import VERSION

_UNIMPLEMENTED_PARAMETERS = (
    "prompt_logprobs",
    "prompt_logprob_token_ids",
    "logprob_token_ids",
    "thinking_token_budget",
    "trace_decode_token_ids",
)


def _lacking(config: Any) -> dict[str, Any]:
    model = config.model_config
    text = model.hf_text_config
    rope = getattr(text, "rope_parameters", None) or {}
    trained = rope.get("original_max_position_embeddings") or getattr(
        text, "max_position_embeddings", 0
    )
    return {
        "--enable-lora": config.lora_config,
        "--speculative-config": config.speculative_config,
        "--kv-transfer-config": config.kv_transfer_config,
        "--logits-processors": model.logits_processors,
        "--logprobs-mode": model.logprobs_mode != "raw_logprobs",
        "--enable-prompt-embeds": model.enable_prompt_embeds,
        "--hf-overrides": model.hf_overrides,
        "watermarking": getattr(config, "watermark_config", None),
        "a --kv-cache-dtype but fp8": config.cache_config.cache_dtype not in ("auto", "fp8"),
        "--quantization (set `quantization` in `npu_config`)": model.quantization
        and not hasattr(model.hf_config, "quantization_config"),
        "vLLM's parallelism (set `tensor_parallel_size` in `npu_config`)": (
            config.parallel_config.world_size > 1
        ),
        "a model that generates nothing": model.runner_type != "generate",
        "a model with an encoder": model.is_encoder_decoder or model.is_multimodal_model,
        "a model with recurrent state": model.is_hybrid,
        "a --max-model-len past the length at which RoPE changes": (
            rope.get("rope_type") in ("longrope", "dynamic") and model.max_model_len > trained
        ),
    }


class NPUPlatform(Platform):
    _enum = PlatformEnum.OOT
    device_name = "npukit"
    # Where vLLM's own tensors are.
    device_type = "cpu"

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        return cls.device_name

    @classmethod
    def is_pin_memory_available(cls) -> bool:
        return False

    @classmethod
    def import_kernels(cls) -> None:
        """None of vLLM's run."""

    @classmethod
    def apply_config_platform_defaults(cls, vllm_config: Any) -> None:
        if (installed := importlib.metadata.version("vllm").partition("+")[0]) != VERSION:
            raise RuntimeError(f"npukit needs vLLM {VERSION}, and {installed} is installed")

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        from vllm.config import CompilationMode

        vllm_config.parallel_config.worker_cls = "npukit._vllm_worker.NPUWorker"
        vllm_config.scheduler_config.async_scheduling = False
        vllm_config.compilation_config.mode = CompilationMode.NONE
        if vllm_config.model_config is None:
            return
        for name, is_used in _lacking(vllm_config).items():
            if is_used:
                raise NotImplementedError(f"npukit does not implement {name} under vLLM")

    @classmethod
    def validate_request(cls, processed_inputs: Any, params: Any) -> None:
        for name in _UNIMPLEMENTED_PARAMETERS:
            if getattr(params, name) is not None:
                raise VLLMValidationError(f"npukit does not implement `{name}`", parameter=name)
