"""Has Jupyter start its kernels from `kernel_template`. Those of another Python start in the usual way."""

import contextlib
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import psutil
from jupyter_client.provisioning import LocalProvisioner

TEMPLATE = Path(__file__).with_name("kernel_template.py")


@cache
def template(read_at_start):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, TEMPLATE], env=dict(read_at_start), start_new_session=True, **pipes)


class Forked(psutil.Process):
    """As much of `Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self):
        return None if self.is_running() else 0

    def send_signal(self, number):
        with contextlib.suppress(psutil.NoSuchProcess):
            super().send_signal(number)


class Provisioner(LocalProvisioner):
    async def launch_kernel(self, cmd, **options):
        if cmd[:3] != [sys.executable, "-m", "ipykernel_launcher"]:
            return await super().launch_kernel(cmd, **options)
        env, self.cwd = options["env"], options.get("cwd") or os.getcwd()
        source = template(frozenset(each for each in env.items() if each[0].startswith(("PYTHON", "LANG", "LC_"))))
        print(json.dumps([cmd[3:], str(self.cwd), env]), file=source.stdin, flush=True)
        self.process = Forked(int(source.stdout.readline()))
        self.pid = self.pgid = self.process.pid
        return self.connection_info


class Forking:
    """For a kernel manager."""

    def __init__(self, **options):
        super().__init__(**options)
        self.provisioner = Provisioner(kernel_spec=self.kernel_spec, parent=self)
