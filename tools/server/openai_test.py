"""Every route, through OpenAI's client. Tokens are held to those of `npukit run`."""

import base64
import http.client
import json
import math
import os
import shutil
import subprocess
import time
from pathlib import Path

import openai
import pytest

DATA = Path("conformance/goldens/data")
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = [{"role": "user", "content": "Why is the sea salty?"}]
LONG = {"prompt": "One", "max_tokens": 1000, "extra_body": {"ignore_eos": True}, "stream": True}
CALL = '<tool_call>{"name": "tide", "arguments": {"port": "Brest"}}</tool_call>'
TOOLS = [{"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}]


def run(*arguments):
    command = [os.environ["NPUKIT"], "run", "--precision=fp32", "--json", *arguments]
    return json.loads(subprocess.check_output(command))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def chat(serve):
    return serve(CHAT, "--batch-size=2", "--max-seq-len=1024", "--max-requests=3")


@pytest.fixture(scope="module")
def answer():
    return run(
        CHAT, "--chat", "--prompt", QUESTION[0]["content"], "--max-new-tokens=12", "--logprobs=2"
    )


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A checkpoint that knows of tools, and has one token for a whole call."""
    folder = shutil.copytree(DATA / "llama", tmp_path_factory.mktemp("tiny") / "model")
    tokenizer = json.loads((DATA / "llava_next_336/tokenizer.json").read_text())
    tokenizer["added_tokens"] = [
        {**tokenizer["added_tokens"][1], "content": CALL, "special": False}
    ]
    vocab = tokenizer["model"]["vocab"]
    vocab[CALL] = vocab.pop("<|im_start|>")
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "chat_template.jinja").write_text("{{ '!' if tools }}{{ messages[-1].content }}")
    return folder


def test_models_and_health(chat):
    assert [model.id for model in chat.client.models.list()] == ["m"]
    assert chat.client.models.retrieve("m").id == "m"
    assert "ok" in chat.client.get(chat.url.replace("/v1", "/health"), cast_to=str)
    with pytest.raises(openai.AuthenticationError):
        chat.client.with_options(api_key="other").models.list()
    with pytest.raises(openai.NotFoundError, match="other"):
        chat.client.completions.create(model="other", prompt="A")


def test_chat_with_usage_and_logprobs(chat, answer):
    reply = chat.client.chat.completions.create(
        model="m", messages=QUESTION, max_tokens=12, temperature=0, logprobs=True, top_logprobs=2
    )
    (choice,) = reply.choices
    assert (choice.message.content, choice.finish_reason) == (answer["text"], "length")
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (
        answer["prompt_tokens"],
        12,
    )
    for token, expected in zip(choice.logprobs.content, answer["logprobs"], strict=True):
        assert token.logprob == pytest.approx(expected["logprob"], abs=1e-4)
        assert len(token.top_logprobs) == 2
    assert 0 < reply.simulated["ttft_ms"] < reply.simulated["e2el_ms"]


def test_a_stream_ends_before_its_stop_string(chat, answer):
    stop = answer["text"][19:25]
    *chunks, last = chat.client.chat.completions.create(
        model="m",
        messages=QUESTION,
        temperature=0,
        stop=stop,
        stream=True,
        stream_options={"include_usage": True},
    )
    assert (
        "".join(c.choices[0].delta.content or "" for c in chunks) == answer["text"].split(stop)[0]
    )
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert last.usage.prompt_tokens == answer["prompt_tokens"]


def test_completions_of_several_prompts(chat):
    prompts = ["The tide", "One, two,", "A ferry is"]
    expected = run(CHAT, "--max-new-tokens=6", *(f"--prompt={prompt}" for prompt in prompts))
    reply = chat.client.completions.create(model="m", prompt=prompts, max_tokens=6, temperature=0)
    assert [choice.text for choice in reply.choices] == [row["text"] for row in expected["batch"]]


def test_a_seed_repeats_and_a_prefix_is_found(chat):
    before = chat.metric("prefix_hit_tokens_total")
    request = {"model": "m", "prompt": "far away, " * 40, "max_tokens": 8, "temperature": 1.5}
    texts = [chat.client.completions.create(**request, seed=s).choices[0].text for s in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert chat.metric("prefix_hit_tokens_total") - before == 128


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"extra_body": {"temprature": 1}}, "temprature"),
        ({"max_tokens": 5000}, "max_tokens"),
        ({"tools": TOOLS}, "tools"),
        (
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "image_url", "image_url": {"url": "photo.png"}}],
                    }
                ]
            },
            "data",
        ),
    ],
)
def test_refusals_name_their_cause(chat, settings, named):
    with pytest.raises(openai.BadRequestError, match=named):
        chat.client.chat.completions.create(**{"model": "m", "messages": QUESTION, **settings})


@pytest.mark.parametrize(
    ("length", "body", "status"),
    [(40 << 20, b"", 413), (5000, b"[" * 5000, 400), (1, b"\xff", 400)],
)
def test_limits_of_a_body(chat, length, body, status):
    connection = http.client.HTTPConnection(chat.url.split("/")[2])
    connection.request(
        "POST", "/v1/completions", body, {"Authorization": "Bearer key", "Content-Length": length}
    )
    response = connection.getresponse()
    assert response.status == status
    assert json.load(response)["error"]["message"]


def test_a_full_queue_refuses_and_hanging_up_frees_it(chat):
    streams = [chat.client.completions.create(model="m", **LONG) for _ in range(3)]
    with pytest.raises(openai.RateLimitError):
        chat.client.completions.create(model="m", prompt="A")
    for stream in streams:
        stream.close()
    wait_until(lambda: chat.metric("requests_cancelled_total") == 3)
    assert chat.metric("kv_blocks_free") == chat.metric("kv_blocks")


def test_sigterm_lets_a_reply_finish(chat):
    stream = chat.client.completions.create(model="m", **{**LONG, "max_tokens": 20})
    next(stream)
    chat.process.terminate()
    assert list(stream)[-1].choices[0].finish_reason == "length"
    assert chat.process.wait(60) == 0


def test_an_image(serve):
    model, image = DATA / "llava_next_336", Path("models/image/testdata/portrait.png")
    url = "data:image/png;base64," + base64.b64encode(image.read_bytes()).decode()
    content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "What?"}]
    reply = serve(model).client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": content}], max_tokens=8, temperature=0
    )
    expected = run(model, "--chat", "--image", image, "--prompt=What?", "--max-new-tokens=8")
    assert reply.choices[0].message.content == expected["text"]
    assert reply.usage.prompt_tokens == expected["prompt_tokens"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_call(serve, tiny, stream):
    completions = serve(tiny).client.chat.completions
    request = {
        "model": "m",
        "messages": [{"role": "user", "content": "!"}],
        "tools": TOOLS,
        "logit_bias": {"1": 100},
        "max_tokens": 1,
    }
    if stream:
        (call,) = (
            call
            for chunk in completions.create(**request, stream=True)
            for call in chunk.choices[0].delta.tool_calls or ()
        )
    else:
        (call,) = completions.create(**request).choices[0].message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("tide", {"port": "Brest"})


def test_an_adapter_is_a_model(serve, tiny):
    lora = f"--lora=tuned={DATA / 'lora_all'}"
    client = serve(tiny, lora).client
    assert [model.id for model in client.models.list()] == ["m", "tuned"]
    texts = [
        client.completions.create(model=name, prompt="!#$", max_tokens=8, temperature=0)
        .choices[0]
        .text
        for name in ("m", "tuned")
    ]
    flags = (tiny, lora, "--prompt=!#$", "--max-new-tokens=8")
    assert texts == [run(*flags)["text"], run(*flags, "--adapter=tuned")["text"]]
    assert texts[0] != texts[1]


def test_pace_holds_tokens_back(serve, tiny):
    client = serve(tiny, "--pace", "--device-option=spec.launch_ns=1e8").client
    start = time.monotonic()
    reply = client.completions.create(
        model="m", prompt="!", max_tokens=5, extra_body={"ignore_eos": True}
    )
    assert (time.monotonic() - start) * 1e3 >= reply.simulated["e2el_ms"] >= 500


def test_embeddings(serve):
    model, texts = (
        "sentence-transformers/all-MiniLM-L6-v2",
        ["The tide is high.", "A ferry waits for it."],
    )
    reply = serve(model).client.embeddings.create(model="m", input=texts)
    for item, text in zip(reply.data, texts, strict=True):
        assert item.embedding == pytest.approx(
            run(model, "--prompt", text)["sentence_embedding"], abs=1e-5
        )
        assert math.hypot(*item.embedding) == pytest.approx(1)


def test_transcriptions(serve):
    audio = Path("models/audio/testdata/short.flac")
    create = serve("openai/whisper-tiny").client.audio.transcriptions.create
    expected = run("openai/whisper-tiny", "--audio", audio)["text"].strip()
    assert create(model="m", file=audio).text == expected
    assert "-->" in create(model="m", file=audio, response_format="srt")
    with pytest.raises(openai.BadRequestError, match="file"):
        create(model="m", file=("a.wav", b"no sound"))
