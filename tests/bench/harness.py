"""A throw-away JupyterLab and a headless Chromium, with the counters that the cases read."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import sync_playwright

from tests.support.lab import CHROMIUM_FLAGS, ROOT, Notebook, Server, notebook_json

HERE = Path(__file__).parent
WORK = ROOT / ".work/bench"
# Jupyter AI offers a persona when its program is on PATH. Both names run our agent.
AGENT_NAMES = ["claude-agent-acp", "codex-acp"]
JUPYTERLAB_DEFAULTS = {"@jupyterlab/docmanager-extension:plugin": {"autosave": True}}


def write_program(path, *command):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
    return path


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def medians(trials):
    return {name: median(trial[name] for trial in trials) for name in trials[0]}


class Lab(contextlib.ExitStack):
    """`limit` is how many seconds to wait for any one result."""

    def __init__(self, limit, python=sys.executable):
        super().__init__()
        self.limit, self.python, self.notebook = limit, python, None

    def start(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="lab", dir=WORK)))
        self.log = self.folder / "agent.jsonl"
        agent = f"AGENT_LOG={self.log}", self.python, HERE / "agent.py"  # the kernel's variables do not reach it
        for name in AGENT_NAMES:
            write_program(self.folder / "bin" / name, "/usr/bin/env", *agent)
        self.env = {
            "PATH": f"{self.folder / 'bin'}:{Path(self.python).parent}",
            "IPYTHONDIR": str(self.folder / "ipython"),  # without the tests' start-up file, which imports us
        }
        self.server = Server(self.folder, self.python, self.env, JUPYTERLAB_DEFAULTS, fork_kernels=False)
        self.callback(self.server.close)
        quiet = [sys.executable, HERE / "quiet_chromium.py", os.environ["CHROMIUM"]]
        browser = self.enter_context(sync_playwright()).chromium.launch(
            executable_path=write_program(self.folder / "browser", *quiet),
            args=[*CHROMIUM_FLAGS, "--no-first-run"],
            env={"HOME": str(self.server.home), "PATH": os.defpath},
        )
        self.callback(browser.close)
        self.page = browser.new_page(viewport={"width": 1280, "height": 900})
        self.page.add_init_script(path=HERE / "probe.js")
        self.cdp = self.page.context.new_cdp_session(self.page)
        self.cdp.send("Performance.enable", {"timeDomain": "threadTicks"})  # CPU time, not wall time
        self.page.set_default_timeout(90_000)
        self.page.goto(f"{self.server.url}/lab?token={self.server.token}")
        self.page.wait_for_selector(".jp-Launcher", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.page.set_default_timeout(self.limit * 1000)

    def kill_browser(self):
        """A frozen page blocks every call to Playwright, until its browser ends."""
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name().startswith("chrom"):
                    process.kill()

    # The notebook

    def open(self, *cells, more=()):
        """A new notebook with a new kernel, in place of the last. Its first cell is run. `more` are whole cells."""
        if self.notebook:
            self.page.evaluate("() => { probe.pattern = null }")
            self.notebook.close()
            self.server.end_kernels()
        self.log.unlink(missing_ok=True)
        path = Path(tempfile.mkdtemp(dir=self.server.root), "c.ipynb")
        content = notebook_json(*cells)
        content["cells"] += more
        path.write_text(json.dumps(content))
        self.notebook = Notebook(self.server, self.page, path).open()
        self.pause(1)
        self.run(0)
        return self.notebook

    def run(self, index):
        self.notebook.run(index)
        outputs = (
            "const { outputs } = panel.model.cells.get(arg); return outputs.length && outputs.get(outputs.length - 1)"
        )
        error = self.notebook.evaluate(f"{outputs}.data['application/vnd.jupyter.error']?.evalue", index)
        assert not error, f"cell {index} failed: {error}"

    def pause(self, seconds):
        self.page.wait_for_timeout(seconds * 1000)

    def settle(self, counters=("browser_task_s", "kernel_cpu_s")):
        """Wait for a second in which each does under 0.1 s of work."""
        deadline, now = time.time() + self.limit, self.cpu()
        while time.time() < deadline:
            self.pause(1)
            last, now = now, self.cpu()
            if all(now[name] - last[name] < 0.1 for name in counters):
                break

    # The probe

    def watch(self, tag):
        self.page.evaluate("tag => { probe.watch(tag) }", tag)

    def probe(self, name):
        return self.page.evaluate(f"probe.{name}")

    def wait_for_marker(self, index, poll=0.25):
        """Until it is in the DOM or the limit has passed. Returns the markers seen, each with its time."""
        deadline = time.time() + self.limit
        while self.probe("max") < index and time.time() < deadline:
            self.pause(poll)
        return self.probe("seen")

    def agent_log(self, event):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    # Counters

    def metrics(self):
        return {metric["name"]: metric["value"] for metric in self.cdp.send("Performance.getMetrics")["metrics"]}

    def kernels(self):
        return [process for process in self.server.process.children() if "ipykernel_launcher" in process.cmdline()]

    def socket_bytes(self):
        """TCP payload that the server has sent on each open connection."""
        port = self.server.url.rpartition(":")[2]
        lines = subprocess.check_output(["ss", "-tinHO", "state", "established", f"sport = :{port}"], text=True)
        found = ((line, re.search(r"bytes_acked:(\d+)", line)) for line in lines.splitlines())
        return {line.split()[3]: int(acked[1]) for line, acked in found if acked}

    def cpu(self):
        kernel = sum(sum(process.cpu_times()[:2]) for process in self.kernels())
        server = kernel + sum(self.server.process.cpu_times()[:2])
        return {"kernel_cpu_s": kernel, "server_cpu_s": server, "browser_task_s": self.metrics()["TaskDuration"]}

    @contextlib.contextmanager
    def counting(self):
        """Gives a dict, which is filled with what the block used."""
        used, cpu, sockets = {}, self.cpu(), self.socket_bytes()
        yield used
        used |= {name: value - cpu[name] for name, value in self.cpu().items()}
        used["MB_to_browser"] = sum(sent - sockets.get(peer, 0) for peer, sent in self.socket_bytes().items()) / 1e6
        long = self.probe("long")
        used |= {"long_tasks": len(long), "longest_task_ms": max(long, default=0)}
