"""Our own scripted agent."""

import sys

from .base import AgentSpec


class Demo(AgentSpec):
    name, title, rank = "demo", "Demo", 100
    description = "Scripted: needs no account or network"
    command = (sys.executable, "-P", "-m", "notebook_chat.demo")
    simulated = True
