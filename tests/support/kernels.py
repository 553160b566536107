"""Kernels whose ports nobody else takes.

Jupyter picks a kernel's ports well before the kernel binds them, and keeps them over a restart. It picks them from the
range that the system hands out to any connection, so a test that runs alongside may get one, and the kernel then dies.
"""

import contextlib
import secrets
import socket
import weakref

from jupyter_client import AsyncKernelManager, KernelManager
from jupyter_client.connect import port_names

from tests.support.forked_kernels import Forking

BLOCKS = range(10_000, 20_000, 1 + len(port_names))  # below every system's range


def reserve_ports():
    """A socket that holds the first port of a free block against other tests, and the rest of the block."""
    while True:
        first = secrets.choice(BLOCKS)
        ports = range(first + 1, first + BLOCKS.step)
        with contextlib.suppress(OSError), contextlib.ExitStack() as unless_free:
            holder = unless_free.enter_context(socket.create_server(("127.0.0.1", first)))
            for port in ports:
                socket.create_server(("127.0.0.1", port)).close()
            unless_free.pop_all()
            return holder, ports


class OwnPorts:
    def __init__(self, **options):
        holder, ports = reserve_ports()
        super().__init__(**options | dict(zip(port_names, ports, strict=True)), cache_ports=False)
        weakref.finalize(self, holder.close)


class Manager(OwnPorts, KernelManager):
    pass


class ForkingManager(Forking, Manager):
    pass


class AsyncManager(OwnPorts, AsyncKernelManager):
    pass
