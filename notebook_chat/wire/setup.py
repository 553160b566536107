"""Commands for installing agents and signing in."""

from typing import Literal

from pydantic import Field

from ..conversation.controls import OptionChoice
from ..conversation.shape import Shape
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
    type: Literal["describe_setup"] = "describe_setup"
    persona: str
    Result = SetupNeeds


class Install(Command):
    type: Literal["install"] = "install"
    persona: str


class SignIn(Command):
    type: Literal["sign_in"] = "sign_in"
    persona: str
    method: str
    key: str = Field(repr=False)


class AnswerSignIn(Command):
    type: Literal["answer_sign_in"] = "answer_sign_in"
    persona: str
    text: str = Field(repr=False)
    key: Literal["enter", "up", "down"]


class CheckSetup(Command):
    """For what was installed, or signed in to, somewhere else."""

    type: Literal["check_setup"] = "check_setup"
    persona: str


class ChooseModel(Command):
    """In place of the hosted model, or to agree to it."""

    type: Literal["choose_model"] = "choose_model"
    persona: str
    model: str


class CancelSetup(Command):
    type: Literal["cancel_setup"] = "cancel_setup"
    persona: str
