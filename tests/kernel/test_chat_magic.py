"""What a `%%chat` cell leaves behind, in a kernel with no browser."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.kernel.real_kernel import Kernel
from tests.support.kernels import AsyncManager
from tests.support.lab import kernel_environment, notebook_json
from tests.support.replies import printed, tool
from tests.support.scripted import Agents, script, until

WIDGET = "application/vnd.jupyter.widget-view+json"
CODE = r"say ```python\na = 1\n```\nThen:\n```sh\nls\n```\n```py\nb = 2\n```"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("magic")
    kernel = Kernel(folder)
    kernel.agents = Agents(folder)
    kernel.run("chat = Chat(tool_bot(), tool_bot('Other'), kernel='auto'); chat.active = 'Bot'", cellId="chat")
    yield kernel
    kernel.close()


def ask(kernel, code):
    """What a front end is left with: the outputs since the last clearing, and the cells to add."""
    request = kernel.begin(code, cellId="asking")
    return finish(kernel, request)


def finish(kernel, request):
    kernel.finish(request)
    outputs = []
    for message in (m for m in kernel.messages if m["parent_header"].get("msg_id") == request):
        if message["msg_type"] == "clear_output":
            outputs.clear()
        elif message["msg_type"] in ("stream", "display_data", "error"):
            outputs.append(message["content"].get("data") or message["content"])
    while (reply := kernel.client.get_shell_msg(timeout=90))["parent_header"]["msg_id"] != request:
        pass
    return outputs, [payload["text"] for payload in reply["content"]["payload"]]


def test_the_copy_holds_the_code_that_ran_and_not_what_tools_returned(kernel):
    steps = tool("read", "Read notes", printed("hunter2")), {"tool": "run_python", "arguments": {"code": "y = 1"}}
    (copy,), _ = ask(kernel, f"%%chat\n{script(*steps)}")
    assert "y = 1" in copy["text/html"]
    assert "This turn changed" in copy["text/html"]
    assert "hunter2" not in str(copy)
    assert "the id asking" in kernel.agents.prompts()[-1]


def test_insert_adds_the_python_blocks_once_and_says_why_when_it_adds_none(kernel):
    (added,) = ask(kernel, f"%%chat --insert\n{CODE}")[1]
    assert re.fullmatch(r"# Asked: say .*… \(\w{4}\)\na = 1\n\nb = 2", added)
    mixed = CODE.replace("b = 2", r"%%time\nb = 2")
    for text, why in [(CODE, "has one for this"), ("say Nothing", "has no Python code"), (mixed, "a cell magic")]:
        (copy,), added = ask(kernel, f"%%chat --insert\n{text}")
        assert why in copy["text/plain"]
        assert not added
    (added,) = ask(kernel, "%%chat -i Bot Other\n" + r"say ```python\nc = 3\n```")[1]
    assert added.endswith("\n# Bot\nc = 3\n\n# Other\nc = 3")


def test_an_interrupt_or_a_failure_keeps_what_was_said_and_no_widget(kernel):
    request = kernel.begin("%%chat\nhang", cellId="asking")
    until(lambda: kernel.agents.prompts()[-1].endswith("hang"))
    kernel.manager.interrupt_kernel()
    (copy, error), _ = finish(kernel, request)
    assert (copy["text/plain"], error["ename"]) == ("Bot: Waiting", "KeyboardInterrupt")
    assert "Stopped" in copy["text/html"]

    (copy, error), _ = ask(kernel, "%%chat\ncrash")
    assert copy["text/plain"] == "Bot: About to exit"
    assert str([copy, error]).count("frobnicator") == 1
    (error,), _ = ask(kernel, "%%chat nobody\nhello")
    assert "Choose from" in str(error)


def test_a_slash_command_goes_alone(kernel):
    ask(kernel, "%%chat --insert\n/compact")
    assert kernel.agents.prompts()[-1] == "/compact"


def test_called_from_other_code_it_clears_nothing(kernel):
    (before, copy), _ = ask(kernel, "display('mine'); get_ipython().run_cell_magic('chat', '', 'say hello')")
    assert (before["text/plain"], copy["text/plain"]) == ("'mine'", "Bot: hello")


def test_fifty_cells_leave_one_small_widget(kernel):
    kernel.run("import gc; from notebook_chat.room.cell_question import CellQuestion")
    questions = "(gc.collect(), sum(type(each) is CellQuestion for each in gc.get_objects()))[1]"
    counts = f"[len(get_ipython().kernel.comm_manager.comms), len(chat._room.engine.changed.listeners), {questions}]"
    ask(kernel, "%%chat\nsay first")
    before = kernel.value(counts)
    kernel.messages.clear()
    for _ in range(50):
        ask(kernel, "%%chat\nsay again")
    assert kernel.value(counts) == before
    assert max(len(str(message["content"])) for message in kernel.messages if message["msg_type"] == "comm_open") < 3000


def test_a_chat_that_is_kept_from_the_kernel_and_the_notebook_gives_no_id_and_keeps_only_text(kernel):
    kernel.run("private = Chat(bot('Private'), name='private', kernel='off', save='local')", cellId="private")
    steps = tool("run", "Run", kind="execute", rawInput={"command": "cat secrets"}), {"say": "Done"}
    (copy,), _ = ask(kernel, f"%%chat --name private\n{script(*steps)}")
    kernel.run("private.close()")
    assert copy["text/plain"] == "Private: Done"
    assert "secrets" not in copy["text/html"]
    assert "asking" not in kernel.agents.prompts()[-1]


def test_a_batch_run_keeps_the_copy_and_waits_for_nobody(tmp_path):
    notebook = nbformat.from_dict(notebook_json("chat = Chat(bot())", "%%chat --insert\nedit"))
    client = NotebookClient(notebook, kernel_manager_class=AsyncManager, resources={"metadata": {"path": tmp_path}})
    client.execute(env=kernel_environment(tmp_path / "home"))
    (output,) = notebook.cells[1].outputs
    assert WIDGET not in output.data
    assert output.data["text/plain"].endswith("Permission answer: reject_once.")
