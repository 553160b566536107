"""Undo beside the person's own cells, and within a kernel's memory."""

import subprocess
import sys

import pytest

from notebook_chat.undo.memory import free_bytes
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import run
from tests.support.environments import python_with
from tests.support.lab import ROOT
from tests.support.scripted import until

CHANGES = "{change.name: change.obstacle for change in chat.messages[-1].changes}"


@pytest.fixture
def kernel(tmp_path):
    kernel = Kernel(tmp_path, notebook="a.ipynb")
    kernel.run("import numpy as np, weakref\nchat = Chat(tool_bot(), kernel='auto')")
    yield kernel
    kernel.close()


def test_the_person_s_cells_are_not_the_agent_s_and_can_free_what_it_made(kernel):
    kernel.run(f"log = []; chat.ask({run('%time log.append(1)\nbig = np.zeros(9)\nbig')!r});")
    assert kernel.value(CHANGES) == {"log": "", "big": ""}
    kernel.run("alive = weakref.ref(big); del big")
    assert kernel.value("alive() is None")

    waiting = "import asyncio\nlog.append(2)\nwhile 'mine' not in globals(): await asyncio.sleep(0.01)\nlog.append(3)"
    kernel.run(f"chat.post({run(waiting)!r})")
    until(lambda: kernel.value("len(log)") == 2)
    kernel.run("mine = 1")
    until(lambda: not kernel.value("chat.busy"))
    assert kernel.value(CHANGES) == {"log": ""}
    kernel.run("chat.undo();")
    assert kernel.value("[log, mine]") == [[1], 1]


def test_after_a_restart_the_card_stays_and_says_that_it_cannot_be_undone(kernel):
    kernel.run(f"chat = Chat(tool_bot(), kernel='auto', name='c'); chat.ask({run('n = 1')!r}); chat")
    kernel.run("chat = Chat(tool_bot(), kernel='auto', name='c'); chat")
    assert kernel.value(CHANGES) == {"n": ""}
    kernel.restart()
    kernel.run("chat = Chat(tool_bot(), kernel='auto', name='c'); chat")
    assert "restarted" in kernel.value(CHANGES)["n"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to its address space")
def test_data_too_large_to_copy_is_said_beforehand_and_the_oldest_copies_go(kernel):
    kernel.run("""
chat = Chat(tool_bot(), name='asking')
cautions = []
def ask(code):
    return chat.ask(run(code), approve=lambda request: cautions.append(request.caution) or True)
ask('1')
big, a, b, small = np.zeros(50_000_000), np.zeros(5_000_000), np.zeros(5_000_000), [1]
import psutil, resource
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 330_000_000, resource.RLIM_INFINITY))
""")
    kernel.run("ask('big[:9].sum()');")
    assert kernel.value(CHANGES) == {}
    kernel.run("ask('big[5] = 1; small.append(2)');")
    assert "big is too large to copy" in kernel.value("cautions[-1]")
    assert kernel.value(CHANGES) == {"big": "It is too large to back up.", "small": ""}
    kernel.run("chat.undo();")
    assert kernel.value("[big[5], small]") == [1, [1]]

    kernel.run("first = ask('a += 1'); second = ask('b += 1'); ask('a += 1');")
    assert "made room" in kernel.value("first.changes[0].obstacle")
    kernel.run("chat.undo();")
    assert kernel.value("a[0]") == 1

    kernel.run("ask('del big; again = np.zeros(60_000_000)');")  # which fits only if nothing holds the old one
    assert kernel.value("len(again)") == 60_000_000


@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/pod/box", {"pod/memory.max": 900, "pod/memory.current": 500, "pod/memory.stat": "inactive_file 100"}),
        (
            "4:memory:/docker/box",
            {
                "memory/memory.limit_in_bytes": 900,
                "memory/memory.usage_in_bytes": 500,
                "memory/memory.stat": "total_inactive_file 100",
            },
        ),
    ],
)
def test_free_memory_is_a_container_s_where_that_is_less(tmp_path, group, files):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in {"pod/box/memory.max": "max", **files}.items()}
    for name, text in {"proc/self/cgroup": group, **tree}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert free_bytes(tmp_path) == 500


@pytest.mark.timeout(600)
def test_variables_and_tables_behave_the_same_on_pandas_2():
    tests = [ROOT / "tests/undo/test_variables.py", ROOT / "tests/undo/test_variables_at_random.py"]
    tests += (ROOT / "tests/undo").glob("test_table*.py")
    command = [python_with("pandas2"), "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout
