"""A child process never touches its parent's chat, and a chat that nobody can reach ends its agents."""

import json

import pytest

from tests.kernel.real_kernel import Kernel
from tests.support.lab import notebook_json
from tests.support.saved import saved_texts
from tests.support.scripted import Agents, until

IN_WORKERS = """
import multiprocessing, warnings
warnings.simplefilter("ignore")

def with_the_parent_s(text):
    try:
        return chat.ask(text).text
    except AgentError as error:
        chat.close()
        return str(error)

def with_its_own(text):
    own = Chat(bot("Own"), name="sales")
    try:
        return [own.ask(text).text, len(own.messages)]
    finally:
        own.close()

with multiprocessing.get_context("fork").Pool(2) as pool:
    refusals, replies = (pool.map(work, ["say a", "say b"]) for work in (with_the_parent_s, with_its_own))
"""


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "parent.ipynb").write_text(json.dumps(notebook_json("")))
    kernel = Kernel(tmp_path, notebook="parent.ipynb")
    yield kernel
    kernel.close()


def test_a_forked_worker_is_refused_its_parent_s_chat_and_can_make_its_own(kernel):
    kernel.run("chat = Chat(bot(), name='sales'); chat.ask('say mine');")
    kernel.run(IN_WORKERS)
    assert all("belongs to the process that made it" in refusal for refusal in kernel.value("refusals"))
    assert kernel.value("replies") == [["a", 2], ["b", 2]]
    kernel.run("chat.ask('say still mine');")
    kernel.restart()
    kernel.run("chat = Chat(bot(), name='sales')")
    assert kernel.value("[[m.text for m in chat.messages[1::2]], chat.cost]") == [["mine", "still mine"], 0.06]


def test_each_run_of_a_report_by_papermill_is_its_own_chat(kernel, tmp_path):
    report = notebook_json("client = ''", "chat = Chat(bot(), name='report'); chat", "chat.ask(f'say {client}');")
    report["cells"][0]["metadata"] = {"tags": ["parameters"]}
    report["metadata"]["language_info"] = {"name": "python"}
    (tmp_path / "report.ipynb").write_text(json.dumps(report))
    kernel.run("chat = Chat(bot(), name='report'); chat.ask('say the parent');")
    for client in ("north", "south"):
        call = f"'report.ipynb', '{client}.ipynb', {{'client': '{client}'}}, progress_bar=False"
        call += ", kernel_manager_class='tests.support.kernels.AsyncManager'"
        kernel.run(f"import papermill; papermill.execute_notebook({call});")
        assert saved_texts(json.loads((tmp_path / f"{client}.ipynb").read_text())) == [f"say {client}", client]
    assert "north" not in Agents(tmp_path).prompts()[-1]


def test_chats_that_are_never_kept_end_their_agents_and_the_others_do_not(kernel, tmp_path):
    agents = Agents(tmp_path)
    kernel.run("kept = Chat(bot('Kept')); kept.ask('hello');", cellId="kept")
    kernel.run("display(shown := Chat(bot('Shown'))); shown.ask('hello'); del shown", cellId="shown")
    kernel.run("for n in range(5): Chat(bot()).ask(f'say {n}')", cellId="loop")
    until(lambda: not agents.running("Bot"))
    assert [len(agents.running(name)) for name in ("Kept", "Shown")] == [1, 1]
    kernel.run("%%chat\nsay the newest can still be asked")
    assert agents.received("session/load")
