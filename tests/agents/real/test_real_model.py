"""A real model under llama.cpp's server, through the Local model card. docs/agents.md says how to run it."""

import json
import os
import re
import subprocess

import httpx2
import pytest
from playwright.sync_api import expect

from tests.agents.real.setups import share_installs
from tests.agents.real.test_widget import opened
from tests.support.scripted import until

ADDRESS = "http://127.0.0.1:8080"  # the usual one, in a network of the test's own
PATIENCE_SECONDS = 1200

pytestmark = pytest.mark.skipif(
    not {"LLAMA_SERVER", "LLAMA_MODEL"} <= os.environ.keys(), reason="LLAMA_SERVER and LLAMA_MODEL are not set"
)


@pytest.fixture
def server_log(tmp_path):
    log = tmp_path / "llama-server.log"
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], "--port", "8080", "--parallel", "1"]
    command += ["--ctx-size", "8192", "--temp", "0", "--predict", "60", "--threads", "1", "--metrics"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            until(lambda: "listening on" in log.read_text() or process.poll() is not None, 300)
            assert process.poll() is None, log.read_text()
            until(lambda: httpx2.get(f"{ADDRESS}/health").is_success, 300)
            yield log
        finally:
            process.kill()


def counted(name):
    return int(re.search(rf"^llamacpp:{name} (\d+)", httpx2.get(f"{ADDRESS}/metrics").text, re.M)[1])


@pytest.mark.only("goose")
@pytest.mark.timeout(PATIENCE_SECONDS)
def test_two_clicks_reach_a_real_model_and_its_tokens_match_the_server_s(name, server_log, home, tmp_path):
    with opened(tmp_path, {}, "chat = Chat(); chat") as notebook:
        share_installs(notebook.folder / ".data")
        notebook.run(0)
        chat = notebook.chat()
        chat.button("Find on this machine").click()
        chat.root.get_by_role("button", name=re.compile("SmolLM2.*Cannot call tools")).click()
        expect(chat.input).to_be_focused()
        chat.send("What is the capital of France?")
        footer = chat.log.locator("footer").last
        expect(footer).to_contain_text(re.compile(r"Working · \d"))
        expect(footer).to_contain_text("Retry", timeout=PATIENCE_SECONDS * 1000)

        reply = notebook.value("chat.messages[-1].model_dump() | {'text': chat.messages[-1].text}")
        read, written = counted("prompt_tokens_total"), counted("tokens_predicted_total")
        print(json.dumps({key: reply[key] for key in ("text", "tokens", "token_split", "seconds")}), read, written)
        assert "Paris" in reply["text"]
        assert (reply["tokens"], reply["token_split"]["output"]) == (read + written, written)
        expect(footer).to_contain_text(f"{read + written:,} tokens · $0.00")
        expect(chat.log).to_contain_text("cannot call tools")
