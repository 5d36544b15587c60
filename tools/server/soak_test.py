"""64 clients for ten minutes, on a pool so small that they preempt one another."""

import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DATA = Path("conformance/goldens/data")
SECONDS = float(os.environ.get("NPUKIT_SOAK_SECONDS", "600"))
CLIENTS = 64


def tokens_of(client, prompt, limit=None):
    ids = []
    with client.completions.create(
        model="m",
        prompt=prompt,
        max_tokens=40,
        temperature=0,
        stream=True,
        extra_body={"ignore_eos": True, "return_token_ids": True},
    ) as stream:
        for chunk in stream:
            ids += chunk.choices[0].token_ids
            if limit is not None and len(ids) >= limit:
                break
    return ids


def resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf(
        "SC_PAGESIZE"
    )


def test_soak(serve, tmp_path):
    model = shutil.copytree(DATA / "llama", tmp_path / "model")
    shutil.copy(DATA / "llava_next_336/tokenizer.json", model)
    draw = random.Random(0)
    starts = [draw.choices(range(3, 60), k=24) for _ in range(4)]
    prompts = [
        draw.choice(starts) + draw.choices(range(3, 60), k=draw.randrange(40)) for _ in range(200)
    ]
    alone = serve(model, "--batch-size=1", "--no-prefix-caching").client
    expected = [tokens_of(alone, prompt) for prompt in prompts]
    server = serve(
        model,
        "--kvcache-block-size=8",
        "--kvcache-num-blocks=96",
        "--speculative-tokens=2",
        "--threads=1",
    )
    end = time.monotonic() + SECONDS

    def converse(seed):
        draw, count = random.Random(seed), 0
        while time.monotonic() < end:
            i = draw.randrange(len(prompts))
            limit = draw.randrange(1, 20) if seed % 5 == 0 else None
            ids = tokens_of(server.client, prompts[i], limit)
            assert ids == expected[i][: limit and len(ids)]
            count += 1
        return count

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(converse, seed) for seed in range(CLIENTS)]
        time.sleep(SECONDS / 2)
        warm = resident_bytes(server.process)
    growth = resident_bytes(server.process) / warm
    print(
        f"{sum(each.result() for each in clients)} requests; memory {growth:.3f}x since half time"
    )
    assert growth < 1.05
    while server.metric("requests_running") + server.metric("requests_waiting"):
        assert time.monotonic() < end + 60
    assert server.metric("kv_blocks_free") == server.metric("kv_blocks")
    for name in ("preemptions", "prefix_hit_tokens", "accepted_tokens", "requests_cancelled"):
        assert server.metric(f"{name}_total") > 0, name
