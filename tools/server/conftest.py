"""Starts the program that NPUKIT names as a server, on loopback."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import openai
import pytest


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout is not None
        self.process = process
        self.url = process.stdout.readline().split()[-1]
        self.client = openai.OpenAI(base_url=self.url, api_key="key", max_retries=0)

    def metric(self, name):
        text = self.client.get(self.url.replace("/v1", "/metrics"), cast_to=str)
        (line,) = (line for line in text.splitlines() if line.startswith(f"npukit_{name} "))
        return float(line.split()[1])


@contextmanager
def _running(*arguments):
    command = [os.environ["NPUKIT"], "serve", "--port=0", "--api-key=key", "--precision=fp32"]
    with subprocess.Popen(
        [*command, "--served-model-name=m", *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def serve():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(_running(*arguments))
