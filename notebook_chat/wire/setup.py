"""Commands for installing agents and signing in."""

from typing import Literal

from pydantic import Field

from ..conversation.controls import OptionChoice
from ..shape import Shape
from .envelope import Command


class SignInMethod(Shape):
    id: str
    label: str
    description: str
    takes_key: bool
    key_page: str = ""
    key_in_kernel: str = ""  # a variable whose key can be used in place of a typed one


class SetupNeeds(Shape):
    """What the card offers."""

    plan: str = ""  # what Install would fetch
    installer_page: str = ""
    methods: list[SignInMethod] = []
    hosted_model: str = ""  # what the agent would use without sign-in
    other_models: list[OptionChoice] = []  # what it could use in its place
    problem: str = ""  # why the last attempt failed


class DescribeSetup(Command):
    persona: str


class Install(Command):
    """The tested version."""

    persona: str


class AgentVersions(Shape):
    package: str
    installed: str  # by us
    own: str  # the path of the person's own program, if that is what runs
    tested: str
    outdated: bool  # what is installed is older than that
    newer: str  # beyond both, as far as is known


class DescribeVersions(Command):
    persona: str
    ask_registry: bool


class InstallVersion(Command):
    persona: str
    version: str


class SignIn(Command):
    persona: str
    method: str
    key: str = Field(repr=False)


class AnswerSignIn(Command):
    persona: str
    text: str = Field(repr=False)
    key: Literal["enter", "up", "down"]


class CheckSetup(Command):
    """For what was installed, or signed in to, somewhere else."""

    persona: str


class ChooseModel(Command):
    """In place of the hosted model, or to agree to it."""

    persona: str
    model: str


class CancelSetup(Command):
    persona: str
