"""Chooses a request's next token as vLLM's SamplingParams say, whose own sampler needs Triton."""

import math
from typing import Any

import numpy as np
import torch
from vllm.v1.outputs import LogprobsLists


class Sampler:
    def __init__(self, params: Any, prompt_length: int) -> None:
        self.params = params
        self._prompt_length = prompt_length
        self._generator = (
            None if params.seed is None else torch.Generator().manual_seed(params.seed)
        )

    def choose(self, logits: torch.Tensor, tokens: list[int], grammar: Any = None) -> int:
        """`grammar` has a bit for each token that may follow."""
        scores = logits.clone()
        if grammar is not None:
            allowed = np.unpackbits(grammar.view(np.uint8), count=len(scores), bitorder="little")
            scores[torch.from_numpy(allowed == 0)] = -math.inf
        self._forbid(scores, tokens[self._prompt_length :])
        self._penalize(scores, tokens)
        return int(scores.argmax()) if self.params.temperature == 0 else self._draw(scores)

    def _forbid(self, scores: torch.Tensor, generated: list[int]) -> None:
        params = self.params
        if params.allowed_token_ids:
            kept = scores[params.allowed_token_ids]
            scores.fill_(-math.inf)[params.allowed_token_ids] = kept
        for *start, last in params.bad_words_token_ids or ():
            if not start or generated[-len(start) :] == start:
                scores[last] = -math.inf
        if len(generated) < params.min_tokens:
            scores[list(params.all_stop_token_ids)] = -math.inf

    def _penalize(self, scores: torch.Tensor, tokens: list[int]) -> None:
        params = self.params
        for token, bias in (params.logit_bias or {}).items():
            scores[token] += bias
        if (penalty := params.repetition_penalty) != 1:
            seen = scores[tokens]
            scores[tokens] = torch.where(seen > 0, seen / penalty, seen * penalty)
        if params.frequency_penalty or params.presence_penalty:
            generated = torch.tensor(tokens[self._prompt_length :], dtype=torch.int64)
            counts = generated.bincount(minlength=len(scores))
            scores -= params.frequency_penalty * counts + params.presence_penalty * (counts > 0)

    def _draw(self, scores: torch.Tensor) -> int:
        params = self.params
        chances, ids = (scores / params.temperature).softmax(-1).sort(descending=True)
        chances[chances < params.min_p * chances[0]] = 0
        if params.top_k > 0:
            chances[params.top_k :] = 0
        if params.top_p < 1:
            chances[chances.cumsum(-1) - chances >= params.top_p * chances.sum()] = 0
        return int(ids[torch.multinomial(chances, 1, generator=self._generator)])


def logprobs_of(logits: torch.Tensor, chosen: list[int], counts: list[int]) -> LogprobsLists:
    """For each row, those of the chosen token and then of the best. A count of -1 means all."""
    logprobs = logits.log_softmax(-1)
    best = logprobs.topk(logits.shape[1] if -1 in counts else max(counts)).indices
    ids = torch.cat([torch.tensor(chosen)[:, None], best], dim=1)
    values = logprobs.gather(1, ids)
    ranks = (logprobs >= values[:, :1]).sum(-1)
    return LogprobsLists(ids.int().numpy(), values.numpy(), ranks.numpy())
