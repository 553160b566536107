"""How an agent can fail."""

from typing import Literal

from ..conversation.messages import Failure
from ..errors import AgentError
from .catalog import Agent


class AgentFailure(AgentError):
    def __init__(
        self,
        message: str,
        *,
        kind: Literal["error", "crash", "sign_in", "not_installed"] = "error",
        detail: str = "",
        code: int | None = None,
    ) -> None:
        super().__init__(f"{message}\n\n{detail}" if detail else message)
        self.failure = Failure(kind=kind, message=message, detail=detail)
        self.code = code  # JSON-RPC's, when the agent itself answered with an error


class Untrusted(AgentFailure):
    """The agent was not started, because of its folder's settings."""


def sign_in_failure(name: str, agent: Agent, detail: str = "", code: int | None = None) -> AgentFailure:
    message = f"{name} needs you to sign in. {sign_in_mend(agent)}"
    return AgentFailure(message, kind="sign_in", detail=detail, code=code)


def sign_in_mend(agent: Agent) -> str:
    if not agent.name:
        return "Use the sign-in card in the chat, or the agent's own login command."
    variables = [key.variable for key in agent.keys if not key.env and not agent.stores_key]
    by_key = f", or set {variables[0]}" if variables else ""
    return f"Use the sign-in card in the chat, or run `notebook-chat login {agent.name}`{by_key}."
