"""Imports the libraries that a kernel with a chat loads, once, and forks a real ipykernel for each line of its input.

Those imports would otherwise be most of a short test. None of the product is loaded here.
"""

import gc
import json
import os
import runpy
import signal
import sys
from importlib import import_module

LIBRARIES = """acp.connection anyio._backends._asyncio anywidget genai_prices ipykernel.debugger ipykernel.kernelapp
    markdown_it mcp.server.lowlevel mcp.server.streamable_http_manager pyte tomlkit uvicorn yaml"""


def become_kernel(arguments, folder, env):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    print(os.getpid(), file=answers, flush=True)
    answers.close()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    runpy.run_module("ipykernel_launcher", run_name="__main__", alter_sys=True)
    sys.exit()


del sys.path[0]  # this folder
requests, answers = open(os.dup(0)), open(os.dup(1), "w")  # noqa: SIM115
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
os.environ["JPY_PARENT_PID"] = str(os.getpid())  # a kernel ends when this process does
for library in LIBRARIES.split():
    import_module(library)
gc.freeze()
signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody has to wait for the kernels
for line in requests:
    if os.fork() == 0:
        requests.close()
        become_kernel(*json.loads(line))
