"""Code that an agent runs, in real kernels of each generation."""

import json
import sys

import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, run, told
from tests.support.environments import python_with
from tests.support.lab import notebook_json
from tests.support.scripted import Agents, until

pytestmark = pytest.mark.timeout(600)  # the first test of each kernel installs it

ENDLESS = {
    "loop": "while True: pass",
    "sleep": "import time; time.sleep(600)",
    "await": "import asyncio; await asyncio.sleep(600)",
    "loop in a task": "import asyncio\nasync def spin():\n    while True: pass\nawait asyncio.gather(spin())",
    "caught once": "import time\ntry: time.sleep(600)\nexcept KeyboardInterrupt: time.sleep(600)",
}
MARK = "open('started', 'w').close()\n"


@pytest.fixture(scope="module", params=["ipykernel7", "ipykernel6", "colab"])
def kernel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    kernel = Kernel(folder, sys.executable if request.param == "ipykernel7" else str(python_with(request.param)))
    kernel.agents, kernel.has_plots = Agents(folder), request.param != "colab"
    kernel.run("chat = Chat(tool_bot(), kernel='auto', save=False)")
    kernel.run("import asyncio, logging, threading, time")
    yield kernel
    kernel.close()


def wait_for(kernel, expression):
    until(lambda: kernel.value(expression), 90)


def answer(kernel, code, blocking):
    """What the agent is told of `code`, which must put nothing in any cell."""
    before, known = len(kernel.outputs()), len(results(kernel.agents))
    kernel.run(f"chat.{'ask' if blocking else 'post'}({run(code)!r});")
    until(lambda: len(results(kernel.agents)) > known, 90)
    kernel.run("pass")
    assert kernel.outputs()[before:] == []
    wait_for(kernel, "not chat.busy")
    return told(kernel.agents)


def started(kernel):
    file = kernel.agents.folder / "started"
    until(file.exists, 90)
    file.unlink()


def click(kernel, comm_id, **command):
    envelope = {"view": kernel.client.session.msg_id, "id": 1, "person_id": "p", "person_name": "P"}
    data = {"method": "custom", "content": envelope | {"command": command}}
    kernel.client.shell_channel.send(kernel.client.session.msg("comm_msg", {"comm_id": comm_id, "data": data}))


def test_await_between_cells_leaves_asyncio_unpatched(kernel):
    code = (
        "import asyncio\nasync def say(n):\n    await asyncio.sleep(0); print(n)\nawait asyncio.gather(say(1), say(2))"
    )
    assert answer(kernel, code, blocking=False) == "1\n2\n[None, None]"
    assert not kernel.value("hasattr(asyncio, '_nest_patched')")


@pytest.mark.parametrize("blocking", [False, True])
def test_output_goes_to_the_agent_and_to_no_cell_or_history(kernel, blocking):
    kernel.run("log = logging.getLogger('mine'); log.handlers = [logging.StreamHandler()]")
    kernel.run("'my last value'")
    code = (
        "import subprocess, sys\nmade_here = threading.current_thread() is threading.main_thread()\n"
        "print('one'); log.warning('two'); subprocess.run([sys.executable, '-c', 'print(3)']); display('four')\n"
        "worker = threading.Thread(target=print, args=['five']); worker.start(); worker.join()\n6"
    )
    assert answer(kernel, code, blocking) == "one\ntwo\n3\n'four'\nfive\n6"
    assert kernel.value("[made_here, _, any(cell.startswith('import subprocess') for cell in In)]") == [
        True,
        "my last value",
        False,
    ]
    assert "Wall time" in answer(kernel, "%time timed = 2 + 2", blocking)
    kernel.run("import os; os.environ['PATH'] = os.defpath")  # for a shell
    assert answer(kernel, "!echo $timed", blocking) == "4"
    assert "Return the number of items" in answer(kernel, "len?", blocking)
    assert answer(kernel, "import asyncio\nawait asyncio.sleep(0.01, 'awaited')", blocking) == "'awaited'"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("print('before')\n{}['amount']", "----> 2 {}['amount']"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("input('name?')", "cannot ask for input"),
        ("chat.ask('again')", "cannot be called from inside code that an agent runs"),
        ("import asyncio\nawait asyncio.sleep(0)\nchat.ask('again')", "cannot be called from inside"),
    ],
)
def test_a_failure_is_the_agents_to_read(kernel, code, said):
    assert said in answer(kernel, code, blocking=True)
    assert results(kernel.agents)[-1]["isError"]


def test_a_flood_of_output_keeps_its_ends(kernel):
    text = answer(kernel, "for n in range(200_000): print(n)", blocking=True)
    assert (text[:4], text[-6:]) == ("0\n1\n", "199999")
    assert len(text) < 21_000


def test_plots_and_tables_are_shown_and_the_callers_figure_stays_its_own(kernel):
    if not kernel.has_plots:
        pytest.skip("this environment has no Matplotlib")
    code = "plt.plot([1, 2]); plt.show(); plt.bar([1], [2])\npd.DataFrame({'a': [1]})"
    outputs = kernel.run(
        "import matplotlib.pyplot as plt, pandas as pd\nplt.plot([3, 1])\n"
        f"reply = chat.ask({run(code)!r})\nassert len(plt.gca().lines) == 1"
    )
    assert ["image/png" in output["data"] for output in outputs] == [True]
    assert kernel.value("[part.type for part in reply.tool_calls[0].output]") == ["image", "html", "image"]
    assert [block["type"] for block in results(kernel.agents)[-1]["content"]] == ["text", "image", "image"]
    assert answer(kernel, "figure = plt.figure(); plt.plot([1]); plt.close(); figure", blocking=False) == "[image]"


@pytest.mark.parametrize("blocking", [False, True])
@pytest.mark.parametrize("kind", ENDLESS)
def test_stop_interrupts_the_code_and_nothing_else(kernel, kind, blocking):
    comm_id = kernel.value("chat.model_id")
    cell = kernel.begin(f"chat.{'ask' if blocking else 'post'}({run(MARK + ENDLESS[kind])!r})\nprint('went on')")
    started(kernel)
    click(kernel, comm_id, type="stop")
    assert "".join(output["text"] for output in kernel.finish(cell)) == "went on\n"
    wait_for(kernel, "not chat.busy")
    assert kernel.value("[chat.messages[-1].stop_reason, chat.messages[-1].tool_calls[0].status]") == ["cancelled"] * 2
    assert answer(kernel, "1 + 1", blocking) == "2"


def test_interrupting_the_kernel_ends_the_code_and_the_ask(kernel):
    cell = kernel.begin(f"chat.ask({run(MARK + ENDLESS['loop'])!r})")
    started(kernel)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(cell)[-1]["ename"] == "KeyboardInterrupt"
    assert answer(kernel, "1 + 1", blocking=True) == "2"


@pytest.mark.parametrize("pause", ["time.sleep(0.01)", "await asyncio.sleep(0.01)"])
def test_code_waits_for_a_running_cell_and_says_so(kernel, pause):
    kernel.run(
        f"import asyncio, time\nstage = 'during'\nchat.post({run('stage')!r})\n"
        f"while not any(call.note for call in chat.messages[-1].tool_calls): {pause}\n"
        "note = chat.messages[-1].tool_calls[0].note\nstage = 'after'"
    )
    wait_for(kernel, "not chat.busy")
    assert (kernel.value("note"), told(kernel.agents)) == ("Waiting for the running cell", "'after'")


def test_a_blocking_ask_does_not_freeze_code_that_is_awaiting(kernel):
    code = MARK + "import asyncio\nwhile not asked: await asyncio.sleep(0.01)\nprint('woke')"
    kernel.run(f"asked = False; chat.post({run(code)!r})")
    started(kernel)
    (output,) = kernel.run("asked = True; chat.ask('say next', timeout=60).text")
    assert (output["data"]["text/plain"], told(kernel.agents)) == ("'next'", "woke")


def test_a_cell_that_runs_while_the_code_awaits_keeps_its_own_output(kernel):
    kernel.run(f"woken = False; chat.post({run(MARK + 'while not woken: await asyncio.sleep(0.01)')!r})")
    started(kernel)
    cell = "worker = threading.Thread(target=print, args=['mine']); worker.start(); worker.join()"
    outputs = kernel.run(cell + "\nimport matplotlib.pyplot as plt; plt.plot([1]);" * kernel.has_plots)
    assert ("mine" in str(outputs), "image/png" in str(outputs)) == (True, kernel.has_plots)
    kernel.run("woken = True")
    wait_for(kernel, "not chat.busy")
    assert told(kernel.agents) == "It ran, with no output."


def test_without_a_browsers_document_the_saved_file_is_read_and_run_shows_in_the_chat(kernel):
    path = kernel.agents.folder / "saved.ipynb"
    path.write_text(json.dumps(notebook_json("as_saved = 1")))
    kernel.run(f"__vsc_ipynb_file__ = {str(path)!r}; editor = Chat(tool_bot('Editor'), save=False)")
    kernel.run("editor.ask(use('read_notebook'), approve=yes); del __vsc_ipynb_file__")
    assert "last saved" in told(kernel.agents)
    assert "as_saved = 1" in told(kernel.agents)
    click(kernel, kernel.value("editor.model_id"), type="use_code", code="print(6 * 7 * 1001)", run=True)
    wait_for(kernel, "'42042' in editor.export('ran.json').read_text()")
    kernel.run("editor.close()")


def test_an_awaited_ask_runs_code_too(kernel):
    kernel.run(f"await chat.ask_async({run('import asyncio; await asyncio.sleep(0.01, 5)')!r});")
    assert told(kernel.agents) == "5"


def test_the_last_error_is_read_only_with_approval(kernel):
    kernel.run("asking = Chat(tool_bot('Asker'), save=False)")
    kernel.finish(kernel.begin("{}['hunter' + '2']"))
    kernel.run("asking.ask(use('read_last_error'), approve=lambda request: False);")
    assert "hunter" not in told(kernel.agents)
    kernel.run("asking.ask(use('read_last_error'), approve=yes); asking.close()")
    assert "{}['hunter' + '2']" in told(kernel.agents)
    assert "KeyError: 'hunter2'" in told(kernel.agents)


def test_the_cell_magic_asks_and_shows_the_reply(kernel):
    kernel.run("totals = [1204.5]")
    _widget, output = kernel.run("%%chat bot --attach totals\nsay **fine** <script> ![x](x.png)")
    assert "<img" not in output["data"]["text/html"]
    assert "<strong>fine</strong> &lt;script&gt;" in output["data"]["text/html"]
    assert "mathjax_ignore" in output["data"]["text/html"]  # or two prices would be read as a formula
    assert "[1204.5]" in kernel.agents.prompts()[-1]
    for line, fix in [("--name other", "Chat(name='other')"), ("nobody", "Choose from"), ("--wrong", "Write: %%chat")]:
        assert fix in str(kernel.finish(kernel.begin(f"%%chat {line}\nhello")))
