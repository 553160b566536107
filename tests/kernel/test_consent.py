"""What the person allowed holds for as long as they meant it, in a real kernel."""

import base64
import json

import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, use
from tests.support.lab import notebook_json
from tests.support.scripted import Agents, until

PRELUDE = """
from tests.kernel.support import tool_bot
from tests.api.viewer import begin, do, said
salary = [31337]
def state(): return do(chat, 'hello').state
def card(): return until(lambda: [c.approval.id for c in chat.messages[-1].tool_calls if c.approval])[0]
def chip(kind, name): return do(chat, 'attach', reference={'kind': kind, 'name': name, 'label': name}).model_dump()
"""
LOOK = use("inspect_variable", name="salary", values=True)


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "work.ipynb").write_text(json.dumps(notebook_json("salary = [31337]")))
    kernel = Kernel(tmp_path, notebook="work.ipynb")
    kernel.agents = Agents(tmp_path)
    open_chat(kernel)
    yield kernel
    kernel.close()


def open_chat(kernel, options=""):
    kernel.run(f"{PRELUDE}\nchat = Chat(tool_bot(), name='a', {options}); state();")


def heard(kernel):
    return json.dumps([kernel.agents.prompts(), results(kernel.agents)])


@pytest.mark.parametrize("command", ["new_chat", "delete"])
def test_a_grant_ends_with_its_conversation(kernel, command):
    kernel.run(f"chat.post({LOOK!r}); do(chat, 'approve', approval=card(), choice='always'); said(chat);")
    assert kernel.value("len(state().grants)") == 1
    kernel.run(f"do(chat, {command!r}); chat.post({LOOK!r}); card();")
    assert (kernel.value("len(state().grants)"), len(results(kernel.agents))) == (0, 1)


@pytest.mark.parametrize("level", ["schema", "off"])
def test_a_card_that_waited_while_the_level_was_lowered_shows_no_value(kernel, level):
    kernel.run(f"chat.post({LOOK!r}); waiting = card()")
    open_chat(kernel, f"kernel={level!r}")
    kernel.run("do(chat, 'approve', approval=waiting, choice='always'); said(chat);")
    assert "31337" not in heard(kernel)
    assert kernel.value("len(state().grants)") == 0


@pytest.mark.parametrize("level", ["ask", "off"])
def test_code_that_waited_for_the_cell_that_lowers_the_level_does_not_run(kernel, level):
    open_chat(kernel, "kernel='auto'")
    kernel.run(
        f"chat.post({use('run_python', code='print(salary); salary.clear()')!r})\n"
        "until(lambda: any(call.note for call in chat.messages[-1].tool_calls))\n"
        f"chat = Chat(tool_bot(), name='a', kernel={level!r})"
    )
    assert until(lambda: results(kernel.agents))[0]["isError"]
    assert (kernel.value("salary"), "31337" in heard(kernel)) == ([31337], False)


@pytest.mark.parametrize("trusted", [True, False])
def test_trust_folder_in_the_code_answers_a_card_that_waits(kernel, tmp_path, trusted):
    (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {"warehouse": {"command": "true"}}}))
    claude = "chat = Chat(tool_bot(agent='claude', mode='ask'), name='a', {})"
    kernel.run(claude.format("") + "; state(); chat.post('say hello'); until(lambda: state().trust_requests);")
    kernel.run(claude.format(f"trust_folder={trusted}"))
    assert kernel.value("said(chat)")[-1] == "hello"
    assert ("settingSources" not in json.dumps(kernel.agents.received("session/new"))) == trusted


def test_a_chip_that_waited_while_the_level_was_lowered_is_not_sent(kernel):
    kernel.run("values = chip('variable', 'salary'); chat.post('gate go')")
    kernel.run("do(chat, 'send', text='say first', attachments=[values]); chat.post('say second')")
    open_chat(kernel, "kernel='schema'")
    assert 'kernel="schema"' in kernel.value("begin(chat, 'send', text='say now', attachments=[values])().error")
    kernel.agents.open_gate("go")
    kernel.run("said(chat);")
    first, second = kernel.value("state().model_dump()['queue']")
    assert (first["held"], second["held"], "salary cannot be sent" in first["problem"]) == (True, True, True)

    kernel.run(f"do(chat, 'save_queued', queued={first['id']!r}, text='say first', kept=[])")
    kernel.run(f"do(chat, 'send_queued', queued={first['id']!r})")
    assert kernel.value("said(chat)")[-1] == "first"
    assert "31337" not in heard(kernel)


def test_the_open_notebook_is_no_file_to_attach_with_the_kernel_off(kernel):
    kernel.run("notebook = chip('file', 'work.ipynb')")
    open_chat(kernel, "kernel='off'")
    data = base64.b64encode((kernel.agents.folder / "work.ipynb").read_bytes()).decode()
    for command in (
        "'attach', reference={'kind': 'file', 'name': './work.ipynb', 'label': 'w'}",
        f"'upload', name='work.ipynb', data={data!r}",
        "'send', text='say hi', attachments=[notebook]",
    ):
        assert 'cannot be sent with kernel="off"' in kernel.value(f"begin(chat, {command})().error")


def test_an_upload_whose_copy_went_with_the_kernel_is_not_sent(kernel):
    kernel.run("chat.post('hang'); file = do(chat, 'upload', name='a.csv', data='YSxi').model_dump()")
    kernel.run("do(chat, 'send', text='say read it', attachments=[file])")
    kernel.restart()
    open_chat(kernel)
    assert "attach the file again" in kernel.value("begin(chat, 'send_queued', queued=state().queue[0].id)().error")
    assert kernel.value("[item.held for item in state().queue]") == [True]


def test_in_the_cell_magic_a_mention_anywhere_routes(kernel):
    kernel.run("chat.add(tool_bot('Other'))")
    assert "Other: it @Other" in str(kernel.run("%%chat\nsay it @Other"))


@pytest.mark.parametrize("first_is_open", [True, False])
def test_two_kernels_on_one_notebook_count_each_turn_once(kernel, tmp_path, first_is_open):
    kernel.run("chat.ask('one');")
    second = Kernel(tmp_path, notebook="work.ipynb")
    try:
        open_chat(second)
        kernel.run("for _ in range(3): chat.ask('more')")
        if not first_is_open:
            kernel.run("chat.close()")
        assert second.value("chat.ask('five').cost") == 0.03
        second.run("chat.close()")
    finally:
        second.close()
    kernel.restart()
    open_chat(kernel)
    until(lambda: kernel.value("chat.cost") == 0.15)
    assert kernel.value("chat.ask('six').cost") == 0.03
