"""`vllm serve` on the plug-in, against transformers."""

import os
import re
import socket
import subprocess
import time

import openai
import pytest
import torch
import transformers

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = "The ferry waits for the tide, and the passengers wait for the ferry. " * 7


@pytest.fixture(scope="module")
def client():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # 24 blocks of 16 tokens do not hold all of a test's requests at once.
    flags = "--dtype=float32 --block-size=16 --max-model-len=256"
    flags += " --max-num-batched-tokens=48 --max-num-seqs=4 --num-gpu-blocks-override=24"
    command = ["vllm", "serve", CHAT, "--host=127.0.0.1", f"--port={port}", *flags.split()]
    quiet = {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1", "VLLM_PLUGINS": "npukit"}
    with subprocess.Popen(command, env=os.environ | quiet) as server:
        try:
            client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none")
            while True:
                assert server.poll() is None
                try:
                    client.models.list()
                    break
                except openai.APIConnectionError:
                    time.sleep(1)
            yield client
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def oracle():
    model = transformers.AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)

    def generate(prompt, count, **settings):
        ids = tokenizer(prompt, return_tensors="pt").input_ids
        result = model.generate(
            ids, max_new_tokens=count, return_dict_in_generate=True, output_logits=True, **settings
        )
        new = result.sequences[0, ids.shape[1] :]
        return new.tolist(), torch.cat(result.logits).log_softmax(-1)[range(len(new)), new].tolist()

    return generate


def metric(client, name):
    text = client.get(str(client.base_url).replace("/v1/", "/metrics"), cast_to=str)
    return float(re.search(rf"^vllm:{name}{{.*}} (\S+)", text, re.MULTILINE)[1])


def complete(client, prompt, count, **settings):
    return client.completions.create(
        model=CHAT,
        prompt=prompt,
        max_tokens=count,
        extra_body={"return_token_ids": True, **settings},
    ).choices


def test_chunks_prefix_hits_and_preemption(client, oracle):
    prompts = [STORY + "At last", STORY + "But the captain", "A list: " + STORY, "Counting. 1, 2,"]
    choices = complete(client, prompts, 64, temperature=0)
    assert [choice.token_ids for choice in choices] == [oracle(prompt, 64)[0] for prompt in prompts]
    assert metric(client, "prefix_cache_hits_total") > 0
    assert metric(client, "num_preemptions_total") > 0


def test_logprobs_and_a_penalty(client, oracle):
    (choice,) = complete(client, STORY, 12, temperature=0, logprobs=2, repetition_penalty=1.5)
    tokens, logprobs = oracle(STORY, 12, repetition_penalty=1.5)
    assert choice.token_ids == tokens
    assert choice.logprobs.token_logprobs == pytest.approx(logprobs, abs=1e-3)


def test_sampling(client, oracle):
    texts = [complete(client, "Once", 12, temperature=1.5, seed=seed)[0].text for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    for narrow in ({"top_k": 1}, {"top_p": 1e-6}, {"min_p": 1}):
        assert (
            complete(client, "Once", 6, temperature=1.5, **narrow)[0].token_ids
            == oracle("Once", 6)[0]
        )


def test_a_grammar(client):
    (choice,) = complete(client, "The sea is", 8, structured_outputs={"choice": ["mauve", "beige"]})
    assert choice.text in ("mauve", "beige")


def test_what_is_not_implemented_is_named(client):
    with pytest.raises(openai.BadRequestError, match="prompt_logprobs"):
        complete(client, "Once", 1, prompt_logprobs=1)
