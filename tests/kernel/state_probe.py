"""Runs in a kernel, and describes what code has left there."""

import builtins
import getpass
import hashlib
import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import warnings

from IPython import get_ipython

HISTORY = re.compile(r"_+|_i+|_i?\d+|_[dio]h|In|Out")


def digest(value):
    return hashlib.sha1(str(value).encode()).hexdigest()[:8]


def described(value):
    if hasattr(value, "write_csv") or (hasattr(value, "to_csv") and not isinstance(value, type)):
        return digest(value.to_csv() if hasattr(value, "to_csv") else value.write_csv())
    plain = isinstance(value, int | float | str | list | dict | tuple) or type(value).__name__ in ("ndarray", "Ridge")
    return repr(value) if plain else type(value).__name__


def state():
    shell, loaded = get_ipython(), sys.modules
    found = {f"variable {name}": described(v) for name, v in shell.user_ns.items() if not HISTORY.fullmatch(name)}
    found |= {f"environment {name}": value for name, value in os.environ.items() if "LOKY" not in name}
    hooks = [builtins.input, getpass.getpass, sys.displayhook, sys.excepthook, os._exit, os.kill]
    hooks += [threading.Thread.start, subprocess.Popen.__init__, signal.getsignal(signal.SIGURG)]
    found["hooks"] = [(getattr(hook, "__qualname__", ""), hasattr(hook, "__wrapped__")) for hook in hooks]
    parts = [shell, shell.displayhook, shell.display_pub, shell.compile, shell.kernel, sys.stdout, sys.stderr]
    found["taps"] = [name for part in parts for name, v in vars(part).items() if hasattr(v, "__wrapped__")]
    found["descriptors"] = [os.fstat(descriptor).st_ino for descriptor in (1, 2)]
    found["folder"] = os.getcwd()
    found["files"] = sorted(name for name in os.listdir() if "." in name[1:])
    found["logging"] = [logging.root.level, len(logging.root.handlers)]
    found["warnings"] = sum(action == "error" for action, *_ in warnings.filters)
    found["error"] = type(getattr(sys, "last_value", None)).__name__
    if pyplot := loaded.get("matplotlib.pyplot"):
        found["plots"] = [pyplot.get_fignums(), pyplot.isinteractive(), digest(dict.items(pyplot.rcParams))]
    if pandas := loaded.get("pandas"):
        found["pandas"] = pandas.get_option("display.max_rows")
        found["numpy"] = loaded["numpy"].get_printoptions()["precision"]
    return found


_last = {}


def print_changes():
    """Since the last call."""
    global _last
    now = state()
    changes = {key: now.get(key) for key in now | _last if now.get(key) != _last.get(key)}
    print(json.dumps(changes).replace(os.path.dirname(os.environ["HOME"]), ""))
    _last = now
