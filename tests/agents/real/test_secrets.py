"""No secret of the kernel's, no key and no token of ours reaches a model, or a file that others can read."""

import stat
import tempfile
from pathlib import Path

import pytest

from tests.agents.real.mock_model import Step
from tests.agents.real.setups import KEY
from tests.agents.real.tool_calls import kernel_tool, shell_tool

IN_KERNEL = ("PGPASSWORD", "DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "JUPYTERHUB_API_TOKEN")
TOKEN = "our-token-for-the-kernel-tools"
WAYS_TO_LOOK = ("env", "printenv", "set", "cat /proc/self/environ")


@pytest.fixture
def secrets(home, monkeypatch):
    for name in IN_KERNEL:
        monkeypatch.setenv(name, f"secret-in-{name}")
    monkeypatch.setattr("notebook_chat.tools.server.secrets.token_urlsafe", lambda size: TOKEN)
    return [f"secret-in-{name}" for name in IN_KERNEL]


@pytest.fixture
def scratch(home, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    folder.chmod(0o755)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def open_to_others(folder):
    for path in folder.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and mode & stat.S_IXOTH:
            yield from open_to_others(path)
        elif stat.S_ISREG(mode) and mode & stat.S_IROTH:
            yield path


def test_commands_that_run_unasked_see_no_secret(secrets, chat, model):
    echoes = [f"echo ${name}" for name in chat._room.roster.get(chat.active).persona.agent_spec.key_variables]
    for command in (*WAYS_TO_LOOK, *echoes):
        model.will(Step(tool=shell_tool(command)), Step("Done."))
        chat.ask("Look")
    sent = "".join(request.text for request in model.requests)
    assert [secret for secret in (*secrets, KEY, TOKEN) if secret in sent] == []


def test_an_approved_command_sees_none_of_the_kernel_s_secrets(secrets, chat, model):
    model.will(Step(tool=shell_tool("env")), Step("Done."))
    chat.ask("Look", approve=lambda request: True)
    sent = model.requests[-1].text
    assert "HOME=" in sent
    assert [secret for secret in secrets if secret in sent] == []


def test_no_live_secret_lands_in_a_file_that_others_can_read(secrets, scratch, chat, model, home):
    model.will(*kernel_tool("list_variables"), Step(tool=shell_tool("ls")), Step("Done."))
    assert chat.ask("Look", approve=lambda request: True).tool_calls
    files = [file for folder in (home, scratch) for file in open_to_others(Path(folder))]
    wanted = [secret.encode() for secret in (*secrets, KEY, TOKEN)]
    assert [file for file in files if any(secret in file.read_bytes() for secret in wanted)] == []
