"""Kernels that listen on socket files.

Jupyter picks a kernel's TCP ports well before the kernel binds them, and keeps them over a restart. Any connection of
a test that runs alongside may take one meanwhile, and the kernel then dies.
"""

import atexit
import shutil
import tempfile

import traitlets
from jupyter_client import AsyncKernelManager, KernelManager


def socket_folder():
    """pytest's own folders are too deep: a socket's path holds about 100 bytes."""
    folder = tempfile.mkdtemp(prefix="k", dir="/tmp")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class Manager(KernelManager):
    @traitlets.default("transport")
    def _on_files(self):
        return "ipc"

    def _ip_default(self):
        return f"{socket_folder()}/kernel"


class AsyncManager(Manager, AsyncKernelManager):
    pass
