"""Commands about what agents get of the folder's settings and of the kernel's environment."""

from typing import Literal

from ..conversation.shape import Shape
from .envelope import Command
from .state import FolderFile


class AnswerTrust(Command):
    type: Literal["answer_trust"] = "answer_trust"
    request: str
    answer: Literal["trust", "without", "cancel"]


class Folder(Shape):
    path: str
    files: list[FolderFile]
    trusted: bool | None  # None until someone decides
    from_code: bool  # `trust_folder=` has decided


class DescribeFolder(Command):
    type: Literal["describe_folder"] = "describe_folder"
    persona: str
    Result = Folder


class RevokeTrust(Command):
    """Take back either answer, so that the agent's next start asks again."""

    type: Literal["revoke_trust"] = "revoke_trust"
    persona: str


class Variables(Shape):
    """Names only, and none of those that every program gets."""

    needed: list[str]
    passed: list[str]
    withheld: list[str]


class ListVariables(Command):
    type: Literal["list_variables"] = "list_variables"
    persona: str
    Result = Variables


class PassVariable(Command):
    """Pass a withheld variable to the persona's agent in every chat on this machine, or take that back."""

    type: Literal["pass_variable"] = "pass_variable"
    persona: str
    variable: str
    passed: bool


class PassKey(Command):
    """Withhold one of the agent's own key variables in this chat, or pass it again."""

    type: Literal["pass_key"] = "pass_key"
    persona: str
    variable: str
    passed: bool
