"""How an agent can fail."""

from typing import Literal

from ..conversation.messages import Failure
from ..errors import AgentError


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
