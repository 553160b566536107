"""Commands about what agents get of the folder's settings and of the kernel's environment."""

from ..engine.folder_trust import TrustAnswer
from ..shape import Shape
from .envelope import Command
from .state import FolderFile


class AnswerTrust(Command):
    request: str
    answer: TrustAnswer


class Folder(Shape):
    path: str
    files: list[FolderFile]
    trusted: bool | None  # None until someone decides
    from_code: bool  # `trust_folder=` has decided


class DescribeFolder(Command):
    persona: str


class RevokeTrust(Command):
    """Take back either answer, so that the agent's next start asks again."""

    persona: str


class Variables(Shape):
    """Names only, and none of those that every program gets."""

    needed: list[str]
    passed: list[str]
    withheld: list[str]


class ListVariables(Command):
    persona: str


class PassVariable(Command):
    """Pass a withheld variable to the persona's agent in every chat on this machine, or take that back."""

    persona: str
    variable: str
    passed: bool


class PassKey(Command):
    """Withhold one of the agent's own key variables in this chat, or pass it again."""

    persona: str
    variable: str
    passed: bool
