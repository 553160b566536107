"""For a Jupyter server's `kernel_manager_class`."""

from jupyter_server.services.kernels.kernelmanager import ServerKernelManager

from tests.support.forked_kernels import Forking
from tests.support.kernels import OwnPorts


class Manager(OwnPorts, ServerKernelManager):
    pass


class ForkingManager(Forking, Manager):
    pass
