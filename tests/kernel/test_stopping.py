"""Stop ends an agent's code with the processes that it started, or says that it could not."""

import json
import sys

import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import run, tool, tool_bot
from tests.support.scripted import is_running, script, until

SLEEPER = "echo $$ > pid; exec sleep 600"
STARTS_A_PROCESS = {
    "os.system": f"import os; os.system({SLEEPER!r}); open('went on', 'w')",
    "shell=True": f"import subprocess; subprocess.run(\"sh -c '{SLEEPER}'; true\", shell=True)",
    "%%bash": f"%%bash\nsh -c '{SLEEPER}' &\nwait",
    "left behind": f"import os, time; os.system(\"setsid sh -c '{SLEEPER}' &\"); time.sleep(600)",
    "forkserver": "p = forking.Process(target=os.system, args=['echo $$ > pid; exec sleep 600']); p.start(); p.join()",
    "fork": "import os, time, multiprocessing as m\n"
    "def work(): print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(600)\n"
    "p = m.get_context('fork').Process(target=work); p.start(); p.join()",
}
STARTED = "print(1, file=open('started', 'w'), flush=True)\n"
RETRYING = "import time\nwhile True:\n    try: time.sleep(0.05)\n    except: continue"
# As a long call into native code is.
DEAF = (
    "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])\n"
    + STARTED
    + "until(lambda: os.path.exists('release'), 170)"
)
# A thread clicks Stop, since the code holds the main thread.
STOPPER = """
import json, multiprocessing, threading, time
from tests.api.viewer import begin, do
forking = multiprocessing.get_context('forkserver')
def banners():
    return do(chat, 'hello').state.banners
def look():
    actions = [action.label for action in until(banners)[0].actions]
    print(json.dumps({'reason': chat.messages[-1].stop_reason, 'actions': actions}), file=open('seen', 'w'), flush=True)
def stop_at(name, then=lambda: None):
    def work():
        until(lambda: os.path.exists(name) and os.path.getsize(name)); do(chat, 'stop'); then()
    threading.Thread(target=work).start()
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses setsid and /proc")


@pytest.fixture
def kernel(tmp_path):
    kernel = Kernel(tmp_path, env={"PATH": "/usr/bin:/bin"})
    kernel.run(f"chat = Chat(tool_bot(), kernel='auto', name='a')\n{STOPPER}")
    yield kernel
    kernel.close()


def pid_in(file):
    return int(until(lambda: file.exists() and file.read_text()))


def stop_reason(kernel, prompt, ready):
    kernel.run(f"stop_at({ready!r}); reply = chat.ask({prompt!r})")
    return kernel.value("reply.stop_reason")


@pytest.mark.parametrize("kind", STARTS_A_PROCESS)
def test_the_code_s_processes_end_and_the_person_s_do_not(kernel, tmp_path, kind):
    kernel.run("%%bash\ntrue")
    kernel.run("first = forking.Process(target=int); first.start(); first.join()")
    kernel.run("import subprocess; own = subprocess.Popen(['sleep', '600'])")
    assert stop_reason(kernel, run(STARTS_A_PROCESS[kind]), "pid") == "cancelled"
    until(lambda: not is_running(pid_in(tmp_path / "pid")))
    assert (kernel.value("own.poll()"), (tmp_path / "went on").exists()) == (None, False)
    assert kernel.value("[chat.ask('say back').text, 'NOTEBOOK_CHAT_STARTED_BY' in os.environ]") == ["back", False]


def test_a_process_from_an_earlier_step_ends_but_not_one_that_the_person_s_thread_started(kernel, tmp_path):
    kernel.run(
        "import subprocess\n"
        "def meanwhile():\n"
        "    global own; until(lambda: os.path.exists('pid')); own = subprocess.Popen(['sleep', '600'])\n"
        "thread = threading.Thread(target=meanwhile); thread.start()"
    )
    first = tool("run_python", code=f"subprocess.Popen({SLEEPER!r}, shell=True); thread.join()")
    prompt = script(first, tool("run_python", code="print(1, file=open('second', 'w'), flush=True)"), {"gate": "no"})
    assert stop_reason(kernel, prompt, "second") == "cancelled"
    until(lambda: not is_running(pid_in(tmp_path / "pid")))
    assert is_running(kernel.value("own.pid"))


def test_the_person_s_worker_survives_when_the_agent_s_code_started_the_fork_server(kernel, tmp_path):
    code = "first = forking.Process(target=int); first.start(); first.join()"
    kernel.run(f"chat.post({script(tool('run_python', code=code), {'gate': 'no'})!r})")
    until(lambda: kernel.value("chat.messages[-1].text"))
    kernel.run("own = forking.Process(target=time.sleep, args=[600]); own.start(); chat.stop()")
    assert is_running(kernel.value("own.pid"))
    kernel.run("own.kill()")


def test_threads_that_the_code_started_are_said_to_run_until_they_rest(kernel, tmp_path):
    code = (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(2)\n"
        f"job = pool.submit(until, lambda: os.path.exists('release'), 170)\n{STARTED}job.result()"
    )
    assert stop_reason(kernel, run(code), "started") == "still_running"
    until(lambda: kernel.value("len(banners())"))
    (tmp_path / "release").touch()
    until(lambda: kernel.value("[reply.stop_reason, len(banners())]") == ["cancelled", 0])


def test_code_that_catches_every_interrupt_is_ended(kernel):
    assert stop_reason(kernel, run(STARTED + RETRYING), "started") == "cancelled"
    assert kernel.value("__import__('sys').gettrace()") is None


def test_code_that_cannot_be_interrupted_is_said_to_run_until_it_ends(kernel, tmp_path):
    kernel.run(f"stop_at('started', look); chat.post({run(DEAF)!r})")
    seen = json.loads(until(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").read_text()))
    assert (seen["reason"], seen["actions"]) == ("still_running", ["End the kernel"])
    (tmp_path / "release").touch()
    until(lambda: kernel.value("[chat.messages[-1].stop_reason, len(banners())]") == ["cancelled", 0])


def test_the_way_out_ends_the_kernel_and_keeps_the_chat(kernel, tmp_path):
    leave = "lambda: begin(chat, 'close_banner', banner=until(banners)[0].id, action=0)"
    kernel.run(f"stop_at('started', {leave}); chat.post({run(DEAF)!r})")
    until(lambda: not kernel.manager.is_alive())
    kernel.manager.restart_kernel(now=True)
    kernel.client.wait_for_ready(120)
    kernel.run("chat = Chat(name='a')")
    assert kernel.value("[message.stop_reason for message in chat.messages]") == [None, "interrupted"]


def test_code_that_waits_for_the_main_thread_is_not_started_by_a_call_that_asks_nothing(make_chat, workspace):
    chat = make_chat(tool_bot(), kernel="auto")
    chat.post(run("open('ran', 'w').close()"))
    until(lambda: any(call.note for call in chat.messages[-1].tool_calls))
    chat.configure(effort="low")
    chat.stop()
    assert (chat.messages[-1].stop_reason, (workspace / "ran").exists()) == ("cancelled", False)
