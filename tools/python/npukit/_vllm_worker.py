"""Runs the steps that vLLM schedules, in the blocks that vLLM allocates."""

import itertools
import json
from dataclasses import dataclass
from typing import Any

import torch
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

from npukit._model import download, precision_of
from npukit._runtime import open_runtime
from npukit._vllm_sampling import Sampler, logprobs_of

# The most rows in one decode graph, unless `npu_config` gives its own.
_BATCH_SIZE = 16


@dataclass
class _Request:
    tokens: list[int]
    blocks: list[int]
    computed: int
    sampler: Sampler


class NPUWorker(WorkerBase):
    def init_device(self) -> None:
        # Between steps, torch's idle threads would spin on the cores that the simulator needs.
        torch.set_num_threads(1)
        torch.manual_seed(self.model_config.seed)
        self._requests: dict[str, _Request] = {}
        self._scheduled: list[str] = []
        # Of the requests that have reached their last token.
        self._logits: dict[str, torch.Tensor] = {}

    def load_model(self, *, load_dummy_weights: bool = False) -> None:
        model = self.model_config
        own = self.vllm_config.additional_config.get("npu_config", {})
        rows = own.get("batch_size", min(self.scheduler_config.max_num_seqs, _BATCH_SIZE))
        options = {
            **precision_of(model.dtype),
            "batch_size": rows,
            "decoder_batch_sizes": [1 << i for i in range((rows - 1).bit_length())] + [rows],
            "kv_precision": self.cache_config.cache_dtype,
            **own,
            "output": "logits",
            "max_seq_len": model.max_model_len,
            "kvcache_block_size": self.cache_config.block_size,
        }
        if blocks := self.cache_config.num_gpu_blocks_override:
            options["kvcache_num_blocks"] = blocks
        folder = download(model.model, revision=model.revision)
        self._runtime = open_runtime(folder, options)
        self._options = json.loads(self._runtime.options())
        if self._options.get("sliding_window"):
            raise NotImplementedError("npukit does not implement sliding windows under vLLM")

    def _cache_spec(self) -> Any:
        """vLLM only counts blocks, so one small layer stands for them all."""
        return AttentionSpec(
            block_size=self.cache_config.block_size,
            num_kv_heads=1,
            head_size=1,
            dtype=torch.float32,
        )

    def get_kv_cache_layer_configs(self) -> dict[str, Any]:
        return {"layers.0": FullAttentionManager.layer_config(self._cache_spec())}

    def get_supported_kv_cache_layouts(self) -> list[str]:
        return ["LBHNC"]

    def determine_available_memory(self) -> int:
        return int(self._options["kvcache_num_blocks"] * self._cache_spec().page_size_bytes)

    def initialize_from_config(self, kv_cache_config: Any) -> None:
        """The pool was made with the model."""

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0, 0)

    def get_supported_tasks(self) -> tuple[str, ...]:
        return ("generate",)

    def reset_encoder_cache(self) -> None:
        """There is no encoder."""

    def simulated(self) -> dict[str, float]:
        """The device's counters, for `collective_rpc("simulated")`."""
        return self._runtime.counters()

    def _update(self, schedule: Any) -> None:
        if schedule.kv_cache_block_copies:
            raise NotImplementedError("npukit does not implement hits on a part of a block")
        for name in schedule.finished_req_ids:
            self._requests.pop(name, None)
        # A request that was preempted comes as a new one, and goes on with its own random numbers.
        for new in schedule.scheduled_new_reqs:
            earlier = self._requests.get(new.req_id)
            self._requests[new.req_id] = _Request(
                list(new.prefill_token_ids),
                list(new.block_ids[0]),
                new.num_computed_tokens,
                earlier.sampler if earlier else Sampler(new.sampling_params, new.prompt_len),
            )
        cached = schedule.scheduled_cached_reqs
        for name, blocks, computed in zip(
            cached.req_ids, cached.new_block_ids, cached.num_computed_tokens, strict=True
        ):
            self._requests[name].blocks += blocks[0] if blocks else []
            self._requests[name].computed = computed

    def _run(self, counts: dict[str, int]) -> None:
        requests = {name: self._requests[name] for name in counts}
        logits = self._runtime.step(
            [request.blocks for request in requests.values()],
            [request.computed for request in requests.values()],
            [r.tokens[r.computed : r.computed + counts[name]] for name, r in requests.items()],
        )
        for (name, request), row in zip(requests.items(), logits, strict=True):
            if request.computed + counts[name] == len(request.tokens):
                self._logits[name] = row

    def execute_model(self, scheduler_output: Any) -> ModelRunnerOutput | None:
        self._update(scheduler_output)
        counts = scheduler_output.num_scheduled_tokens
        self._scheduled, self._logits = list(counts), {}
        # In vLLM's order, since a request may hit blocks that an earlier one fills in this step.
        for _, names in itertools.groupby(counts, key=lambda name: counts[name] == 1):
            waiting = list(names)
            for at in range(0, len(waiting), rows := self._options["batch_size"]):
                self._run({name: counts[name] for name in waiting[at : at + rows]})
        return None if counts else ModelRunnerOutput(req_ids=[])

    def sample_tokens(self, grammar_output: Any) -> ModelRunnerOutput:
        grammars = {}
        if grammar_output is not None:
            names = grammar_output.structured_output_request_ids
            grammars = dict(zip(names, grammar_output.grammar_bitmask, strict=False))
        chosen, counts = [], []
        for name, logits in self._logits.items():
            request = self._requests[name]
            chosen.append(request.sampler.choose(logits, request.tokens, grammars.get(name)))
            request.tokens.append(chosen[-1])
            if (count := request.sampler.params.logprobs) is not None:
                counts.append(count)
        unfinished = [name for name in self._scheduled if name not in self._logits]
        rows = list(self._logits.values())
        return ModelRunnerOutput(
            req_ids=[*self._logits, *unfinished],
            sampled_token_ids=[[token] for token in chosen] + [[] for _ in unfinished],
            logprobs=logprobs_of(torch.stack(rows), chosen, counts) if counts else None,
        )
