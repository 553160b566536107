"""How an agent can fail."""

from typing import Literal

from ..errors import AgentError


class AgentFailure(AgentError):
    def __init__(
        self,
        message: str,
        kind: Literal["error", "crash", "sign_in", "not_installed"] = "error",
        detail: str = "",
        code: int | None = None,
    ) -> None:
        super().__init__(f"{message}\n\n{detail}" if detail else message)
        self.message, self.kind, self.detail = message, kind, detail
        self.code = code  # JSON-RPC's, when the agent itself answered with an error

    @property
    def needs_setup(self) -> bool:
        return self.kind in ("sign_in", "not_installed")


class Untrusted(AgentFailure):
    """The agent was not started, because of its folder's settings."""
