"""What it costs to begin: importing, showing, the first message, and the command line."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.support.lab import ROOT, kernel_environment

from ..floor import RawClient
from ..harness import medians
from ..peers import Floor

AGENT_STARTUP = {"AGENT_STARTUP": "0.9"}  # as long as Claude Code takes
SLOW_BOT = f"Persona('Bot', command=['claude-agent-acp'], env={AGENT_STARTUP})"
TIMED = "import time; began = time.perf_counter()\n{}\nms = (time.perf_counter() - began) * 1000"
TIMED_ASK = TIMED.format("chat.ask('say hello')")
TRIALS = 7
NOW = "performance.timeOrigin + performance.now()"


def milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def script_environment(lab):
    return kernel_environment(lab.server.home) | {"PATH": lab.env["PATH"]}


def imports(lab, peer):
    def trial(prefix, importing, preparing, showing, box):
        notebook = lab.open(TIMED.format(importing), preparing, TIMED.format(f"display({showing})"))
        figures = {"import_ms": notebook.value("ms")}
        lab.run(1)
        lab.pause(0.3)
        began = lab.page.evaluate(f"probe.inputShown = null, {NOW}")
        lab.run(2)
        box.wait_for()
        figures["shown_ms"] = lab.probe("inputShown") - began
        figures["construct_ms"] = notebook.value("ms")
        return {prefix + name: value for name, value in figures.items()}

    bare = ("bare_", "import anywidget", "from tests.bench.floor import Bare", "Bare()", Floor(lab).input)
    ours = ("", "from notebook_chat import Chat", "pass", "Chat()", peer.input)
    yield medians([trial(*bare) | trial(*ours) for _ in range(TRIALS)])


def cold(lab, peer):
    def alone():
        began = time.perf_counter()
        client = RawClient(script_environment(lab) | AGENT_STARTUP)
        client.begin()
        client.ask("say hello")
        seconds = time.perf_counter() - began
        client.close()
        return seconds * 1000

    def by_ask():
        source = f"chat = Chat({SLOW_BOT}); display(chat)\n{TIMED_ASK}"
        notebook = lab.open(peer.setup, source)
        lab.run(1)
        return notebook.value("ms")

    def by_script():
        source = f"{peer.setup}\nchat = Chat({SLOW_BOT})\n{TIMED_ASK}\nprint(ms)"
        return float(
            subprocess.check_output([sys.executable, "-c", source], cwd=lab.folder, env=script_environment(lab))
        )

    def by_widget():
        """Turning to the input starts the agent, so the clock starts there, and the message is sent at once."""
        peer.begin(SLOW_BOT)
        lab.pause(2.5)
        assert not lab.agent_log("start"), "the agent started before the person turned to the input"
        note = f"() => {{ probe.focused = {NOW} }}"
        lab.page.evaluate(f"addEventListener('focusin', {note}, {{once: true, capture: true}})")
        seen, _ = peer.stream(1, 0, "a")
        return seen[0][1] - lab.probe("focused")

    ways = {"agent_ms": alone, "script_ms": by_script, "ask_ms": by_ask, "widget_ms": by_widget}
    yield medians([{name: way() for name, way in ways.items()} for _ in range(TRIALS)])

    peer.begin(SLOW_BOT)
    peer.input.press_sequentially("Why is March so low in the sales table?", delay=120)
    first, *later = [peer.first_chunk_ms(tag) for tag in "abcd"]
    yield {"warmed_ms": first, "later_ms": median(later)}


def script(lab, peer, name):
    command = [sys.executable, "-m", f"tests.bench.cases.{name}_script"]
    yield json.loads(subprocess.check_output(command, cwd=lab.folder, env=script_environment(lab), timeout=lab.limit))


def cli(lab, peer):
    program, env = Path(sys.executable).with_name("notebook-chat"), script_environment(lab)
    for name, argument in [("help_ms", "--help"), ("agents_ms", "agents")]:

        def run(argument=argument):
            subprocess.run([program, argument], cwd=lab.folder, env=env, capture_output=True, check=True)

        yield {name: median(milliseconds(run) for _ in range(5))}


def bundle(lab, peer):
    yield {"bundle_kB": (ROOT / "notebook_chat/static/widget.js").stat().st_size / 1000}
    peer.begin()  # JupyterLab fetches its own widget code for the first widget in a page
    lab.notebook.set_source(1, "Chat(bot, name='second')")
    with lab.counting() as used:
        lab.run(1)
        peer.input.wait_for()
        lab.settle()
    yield {"shown_kB": used["MB_to_browser"] * 1000}
    with lab.counting() as used:
        peer.first_chunk_ms("a")
    yield {"plain_reply_kB": used["MB_to_browser"] * 1000}
    with lab.counting() as used:
        peer.enter("say $$x^2$$", "m")
        lab.page.locator(".notebook-chat math").first.wait_for(state="attached")
    yield {"maths_reply_kB": used["MB_to_browser"] * 1000}
