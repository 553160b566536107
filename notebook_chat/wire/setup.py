"""Commands and state for installing agents and signing in."""

from typing import Literal

from ..conversation.shape import Shape


class Offer(Shape):
    """A persona in the add menu."""

    name: str
    agent: str | None
    description: str
    state: Literal["ready", "not_installed", "needs_sign_in"]


class SetupProgress(Shape):
    """An install or a sign-in that is under way."""

    persona: str
