import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.agents.fakes import AGENT, CODE, SHELL_AGENT, cli, program
from tests.support.scripted import until

pytestmark = pytest.mark.usefixtures("home")


def row(name):
    return next(line for line in cli("agents").stdout.splitlines() if line.startswith(name))


@pytest.mark.parametrize("arguments", [["--help"], ["agents"]])
def test_the_quick_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "notebook_chat.cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"pydantic", "psutil", "acp", "traitlets", "IPython"}


def test_login_signs_in_and_agents_shows_the_last_known_state(home):
    assert row("Gemini").endswith("notebook-chat install gemini")
    assert "https://kiro.dev" in row("Kiro")
    assert "notebook-chat install gemini" in cli("login", "gemini").stderr
    program(home / "bin/gemini", SHELL_AGENT)
    assert "not checked" in row("Gemini")

    declined = cli("login", "Gemini", typed="9\n5\n")
    assert declined.returncode == 1
    assert "Type a number from 1 to 5" in declined.stdout
    assert "Set GEMINI_API_KEY" in declined.stdout
    assert row("Gemini").endswith("notebook-chat login gemini")

    assert converse(["login", "gemini"], {"to cancel) ": "1", "Paste the code:": CODE}).endswith(
        "Signed in to Gemini.\n"
    )
    assert row("Gemini").endswith("signed in")


def test_login_relays_a_link_that_a_persona_from_the_settings_prints(workspace):
    program(workspace / ".config/notebook_chat.toml", f"[personas.Mine]\ncommand = {json.dumps(AGENT)}\n")
    said = converse(["login", "mine"], {"to cancel) ": "3", "Paste the code:": CODE})
    assert "https://accounts.example/authorize" in said
    assert said.endswith("Signed in to Mine.\n")


def converse(arguments, answers):
    command, said = [sys.executable, "-m", "notebook_chat.cli", *arguments], ""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        while character := process.stdout.read(1):
            said += character
            for question, answer in answers.items():
                if said.endswith(question):
                    print(answer, file=process.stdin, flush=True)
    assert process.returncode == 0, said
    return said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["install", "clod"], "Choose from claude, codex"),
        (["install", "kiro"], "https://kiro.dev"),
        (["install", "demo"], "nothing to install"),
        (["install", "claude", "--version", "../x"], "is not a version"),
        (["login", "clod"], "Choose from Claude, Codex"),
        (["agents", "--all"], "unrecognized arguments"),
    ],
)
def test_mistakes_get_a_plain_error(arguments, words):
    done = cli(*arguments)
    assert done.returncode
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_doctor_names_each_problem_and_its_fix(home, workspace, monkeypatch):
    healthy = cli("doctor")
    assert (healthy.returncode, "agree on anywidget" in healthy.stdout) == (0, True), healthy.stdout

    program(home / "server/labextensions/anywidget/package.json", '{"version": "0.7.0"}')
    program(home / "bin/jupyter-lab", "#!/bin/sh\n")
    program(home / "bin/jupyter", f"#!/bin/sh\necho '{json.dumps({'data': [str(home / 'server')]})}'\n")
    program(home / "bin/gemini", SHELL_AGENT)
    program(home / "bin/claude-agent-acp", SHELL_AGENT.replace("exec", "BOT_KEY=right-key exec"))
    program(home / "bin/goose", '#!/bin/sh\necho "SyntaxError near $OPENAI_API_KEY" >&2\nexit 1\n')
    program(workspace / ".config/notebook_chat.toml", "[personas.Claude]\nmodle = 'opus'\n")
    monkeypatch.setenv("OPENAI_API_KEY", "a-secret-value")
    done = cli("doctor")
    assert done.returncode == 1
    for pattern in (
        r"PROBLEM The kernel has anywidget .* server has 0\.7\.0.*pip install anywidget==",
        r"PROBLEM .*pip install jupyterlab_widgets",
        r"PROBLEM .*modle is not a setting",
        r"ok +Claude 7\.1: handshake done, signed in",
        r"PROBLEM Gemini 7\.1 is not signed in.*notebook-chat login gemini",
        r"PROBLEM Goose exited with code 1.*notebook-chat install goose.*\n +SyntaxError near ••••",
        r"note +Codex is not installed: notebook-chat install codex",
    ):
        assert re.search(pattern, done.stdout), done.stdout


def test_demo_serves_a_copy_of_the_quickstart_and_keeps_the_user_s_edits(workspace):
    def served():
        log = workspace / "log"
        options = ["--no-browser", "--ip=127.0.0.1", "--port=21877", "--IdentityProvider.token=t"]
        with log.open("w") as output:
            lab = psutil.Popen([sys.executable, "-m", "notebook_chat.cli", "demo", *options], stderr=output)
        try:
            url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), 120)[0]
            assert "/lab/tree/notebook-chat-quickstart.ipynb" in log.read_text()
            until(lambda: any(c.status == psutil.CONN_LISTEN for c in lab.net_connections()))  # it logs first
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(f"{url}/files/notebook-chat-quickstart.ipynb?token=t").read()
        finally:
            lab.terminate()
            lab.wait(60)

    assert served() == (Path(__file__).parents[2] / "examples/quickstart.ipynb").read_bytes()
    (workspace / "notebook-chat-quickstart.ipynb").write_bytes(b'{"mine": 1}')
    assert served() == b'{"mine": 1}'


def test_demo_without_jupyterlab_names_the_extra(workspace):
    code = "import sys; sys.modules['jupyterlab'] = None; from notebook_chat.cli import main; sys.exit(main(['demo']))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, 'pip install ".[lab]"' in done.stderr) == (1, True)
    assert not list(workspace.glob("*.ipynb"))
