"""What an agent's code may not do to the kernel, and whose output is whose."""

import sys

import psutil
import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, run, told, tool
from tests.kernel.test_running import answer, click
from tests.support.scripted import Agents, script, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads /proc")


def start(folder):
    kernel = Kernel(folder, env={"PATH": "/usr/bin:/bin"})
    kernel.agents = Agents(folder)
    kernel.run("import multiprocessing, subprocess, sys, threading, time, warnings")
    kernel.run("warnings.filterwarnings('ignore', '.*fork'); forking = multiprocessing.get_context('fork')")
    kernel.run("chat = Chat(tool_bot(), kernel='auto', save=False)")
    return kernel


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    yield (kernel := start(tmp_path_factory.mktemp("kernel")))
    kernel.close()


@pytest.fixture
def fresh(tmp_path):
    yield (kernel := start(tmp_path))
    kernel.close()


def printed(kernel):
    kernel.run("sys.stdout.flush()")
    return "".join(message["content"].get("text", "") for message in kernel.outputs())


@pytest.mark.parametrize(
    "way",
    [
        "exit()",
        "quit(1)",
        "os._exit(0)",
        "os.kill(os.getpid(), 9)",
        "get_ipython().kernel.do_shutdown(restart=True)",
        "__import__('signal').raise_signal(15)",
        "os.killpg(os.getpgid(subprocess.Popen(['true']).pid), 15)",  # meant for the child alone
    ],
)
def test_asking_to_exit_ends_the_code_and_not_the_kernel(fresh, way):
    fresh.run("precious = 7")
    said = answer(fresh, f"print('no data')\ntry: {way}\nexcept Exception: pass\nprecious = 0", blocking=False)
    assert said.startswith("no data\nThe code ended here")
    assert fresh.value("[precious, get_ipython().exit_now]") == [7, False]


@pytest.mark.parametrize("reader", ["getpass('Key?')", "breakpoint()\ninput()"])
def test_nothing_waits_for_input_and_the_person_can_still_be_asked(kernel, reader):
    said = answer(kernel, f"from getpass import getpass\n{reader}", blocking=False)
    assert "cannot ask for input" in said or "(Pdb)" in said or "pdb" in said
    cell = kernel.begin("print(getpass('Key?'))")
    assert kernel.client.get_stdin_msg(timeout=60)["content"]["password"]
    kernel.client.input("typed")
    assert kernel.finish(cell)[0]["text"] == "typed\n"


def test_a_forked_worker_s_lines_and_crash_are_told(kernel):
    code = "def work(): print('in the child'); 1 / 0\np = forking.Process(target=work); p.start(); p.join(); p.exitcode"
    said = answer(kernel, code, blocking=False)
    assert [word in said for word in ("in the child", "ZeroDivisionError")] + [said[-1]] == [True, True, "1"]


def test_what_a_forked_worker_prints_and_displays_keeps_its_order(kernel):
    code = (
        "import multiprocessing, warnings\n"
        "def work():\n"
        "    for n in range(0, 80, 2): print(n); display(n + 1)\n"
        "with warnings.catch_warnings(action='ignore'):\n"
        "    worker = multiprocessing.get_context('fork').Process(target=work); worker.start(); worker.join()"
    )
    assert answer(kernel, code, blocking=False).split() == list(map(str, range(80)))


def test_a_pool_that_the_code_made_is_heard_in_later_runs_and_in_the_person_s_cells(kernel):
    assert answer(kernel, "workers = forking.Pool(1); workers.apply(print, ['one'])", blocking=False) == "one"
    assert answer(kernel, "workers.apply(print, ['two'])", blocking=True) == "two"
    kernel.run("workers.apply(print, ['the person asked'])")
    until(lambda: "the person asked" in printed(kernel))
    kernel.run("workers.terminate()")


def test_work_given_to_the_person_s_thread_pool_is_heard(kernel):
    kernel.run("from concurrent.futures import ThreadPoolExecutor; pool = ThreadPoolExecutor(1); pool.submit(int);")
    assert answer(kernel, "pool.submit(print, 'given').result()", blocking=False) == "given"


def test_what_the_person_s_threads_and_their_children_print_stays_theirs(kernel):
    kernel.run(
        "go, gone = threading.Event(), threading.Event()\n"
        "def own():\n"
        "    go.wait(); inner = threading.Thread(target=print, args=['private thread']); inner.start(); inner.join()\n"
        "    subprocess.run(['echo', 'private process']); gone.set()\n"
        "threading.Thread(target=own).start()"
    )
    kernel.run(f"chat.ask({run('go.set(); gone.wait(); print(1)')!r});")
    assert told(kernel.agents) == "1"
    until(lambda: "private thread" in printed(kernel) and "private process" in printed(kernel))


def test_a_display_in_the_person_s_cell_can_be_updated(kernel):
    kernel.run("status = display('waiting', display_id=True)")
    assert answer(kernel, "display('own'); status.update('done')", blocking=False) == "'own'"
    (update,) = [m["content"] for m in kernel.messages if m["msg_type"] == "update_display_data"]
    assert update["data"]["text/plain"] == "'done'"


def test_a_runaway_printer_takes_no_disk_and_little_memory(fresh):
    process = psutil.Process(fresh.value("os.getpid()"))
    answer(fresh, "1", blocking=True)
    memory = process.memory_info().rss
    code = "subprocess.run('yes | head -c 100000000', shell=True)\nos.fstat(1).st_size"
    assert answer(fresh, code, blocking=True).endswith("y\n0")
    assert process.memory_info().rss - memory < 50e6
    comm_id, known = fresh.value("chat.model_id"), len(results(fresh.agents))
    cell = fresh.begin(f"chat.ask({run('subprocess.run(["yes"])')!r}).stop_reason")
    until(lambda: any(child.name() == "yes" for child in process.children()))
    click(fresh, comm_id, type="stop")
    assert fresh.finish(cell)[0]["data"]["text/plain"] == "'cancelled'"
    assert len(results(fresh.agents)) <= known + 1


def test_no_thread_descriptor_or_listener_outlasts_a_run(kernel):
    count = "[threading.active_count(), len(os.listdir('/proc/self/fd')), len(str(get_ipython().events.callbacks))]"
    answer(kernel, "1", blocking=True)
    before = kernel.value(count)
    kernel.run(f"chat.ask({script(*[tool('run_python', code='!echo hi')] * 10)!r});")
    until(lambda: all(now <= was for now, was in zip(kernel.value(count), before, strict=True)))


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize(
    "switch",
    ["import matplotlib; matplotlib.use('Agg')", "%matplotlib agg", "import matplotlib.pyplot as plt; plt.ioff()"],
)
def test_the_person_s_plots_go_on_showing(fresh, switch, imported):
    plot = "import matplotlib.pyplot as plt; plt.plot([1]);"
    if imported:
        fresh.run(plot)
    said = answer(fresh, f"{switch}\n{plot}", blocking=False)
    assert ["image/png" in output["data"] for output in fresh.run(plot)] == [True]
    assert said == "[image]"


@pytest.mark.parametrize("bars", ["tqdm", "tqdm.auto"])
def test_progress_bars_give_their_last_state_and_crowd_nothing_out(kernel, bars):
    code = (
        f"from {bars} import tqdm\n"
        "for epoch in tqdm(range(30), desc='epochs', mininterval=0):\n"
        "    for batch in tqdm(range(50), desc='batches', mininterval=0, leave=False): pass\n"
        "    print('loss', epoch)"
    )
    bar, *lines = answer(kernel, code, blocking=False).split("\n")
    assert bar.startswith("epochs: 100%") and "30/30" in bar
    assert [line for line in lines if line] == [f"loss {epoch}" for epoch in range(30)]


def test_printing_and_logging_by_turns_loses_no_line(kernel):
    said = answer(kernel, "for n in range(400): print(n); print(-n, file=sys.stderr)", blocking=False)
    assert sorted(map(int, said.split())) == sorted([*range(400), *range(-399, 1)])


def test_an_edited_module_is_said_to_be_stale_until_it_is_reloaded(fresh, tmp_path):
    (module := tmp_path / "features.py").write_text("def scale(): return 1 / 0\n")
    fresh.run("import features")
    assert "Stale" not in answer(fresh, "features.scale()", blocking=False)
    module.write_text("def scale(): return 100\n")
    assert "source of features has changed" in answer(fresh, "features.scale()", blocking=False)
    assert answer(fresh, "import importlib; importlib.reload(features).scale()", blocking=False) == "100"
    fresh.run("%load_ext autoreload\n%autoreload 2")
    module.write_text("def scale(): return 20000\n")
    assert answer(fresh, "features.scale()", blocking=False) == "20000"


def test_a_module_that_changed_right_after_its_import_is_said_to_be_stale(fresh, tmp_path):
    (tmp_path / "features.py").write_text("scale = 1\n")
    fresh.run("sys.dont_write_bytecode = False")
    fresh.run("import features, pathlib; pathlib.Path('features.py').write_text('scale = 100');")
    assert "source of features has changed" in answer(fresh, "features.scale", blocking=False)
    assert answer(fresh, "import importlib; importlib.reload(features).scale", blocking=False) == "100"


def test_code_that_ends_during_a_cell_of_the_person_s_swaps_no_figure_with_it(fresh):
    fresh.run("import asyncio, matplotlib.pyplot as plt; drawn, go = asyncio.Event(), asyncio.Event()")
    fresh.run(f"chat.post({run('plt.figure(figsize=(1, 1)); plt.plot([1]); drawn.set(); await go.wait();')!r});")
    until(lambda: fresh.value("drawn.is_set()"))
    cell = "plt.figure(figsize=(2, 2)); plt.plot([2]); go.set()\nwhile chat.busy: await asyncio.sleep(0.01)"
    assert [output["data"]["text/plain"] for output in fresh.run(cell)] == ["<Figure size 200x200 with 1 Axes>"]
    assert told(fresh.agents) == "[image]"


def test_interrupts_in_the_middle_of_printing_leave_nothing_stuck(fresh):
    code = (
        "import signal; signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "for _ in range(2000):\n"
        "    try:\n"
        "        signal.setitimer(signal.ITIMER_REAL, 0.0003)\n"
        "        while True: print(end='')\n"
        "    except KeyboardInterrupt: pass"
    )
    assert answer(fresh, code, blocking=True) == "It ran, with no output."
    assert "notebook-chat-output" not in fresh.value("[thread.name for thread in threading.enumerate()]")


def test_a_chat_that_was_made_outside_any_cell_runs_code(tmp_path):
    kernel, agents = Kernel(tmp_path), Agents(tmp_path)
    try:
        kernel.run(
            "def clicked():\n"
            f"    global chat; chat = Chat(tool_bot(), kernel='auto', save=False); chat.post({run('6 * 7')!r})\n"
            "import asyncio; asyncio.get_running_loop().call_later(0.3, clicked);"
        )
        until(lambda: results(agents))
        assert told(agents) == "42"
    finally:
        kernel.close()


def test_cells_are_still_followed_after_one_that_awaited_another(fresh):
    fresh.run("await get_ipython().run_cell_async('pass', transformed_cell='pass');")
    fresh.finish(fresh.begin("{}['amount']"))
    fresh.run(f"chat.ask({script(tool('read_last_error'))!r});")
    assert "KeyError: 'amount'" in told(fresh.agents)


def test_a_chat_that_the_code_shows_is_named(kernel):
    assert answer(kernel, "chat", blocking=False).startswith(kernel.value("repr(chat)"))
