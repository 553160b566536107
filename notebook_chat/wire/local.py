"""Commands of the Local model card."""

from ..agents.local.servers import LocalServer
from ..shape import Shape
from .envelope import Command


class LocalAgent(Shape):
    name: str
    title: str
    installed: bool


class LocalModels(Shape):
    servers: list[LocalServer]
    agents: list[LocalAgent]  # the preferred one first


class FindLocalModels(Command):
    address: str  # empty for this machine's usual ports


class AddedPersona(Shape):
    name: str


class AddLocalModel(Command):
    address: str
    model: str
    name: str  # the model's, as it was listed
    agent: str
