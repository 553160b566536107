"""What only some agents can do: list and delete their sessions, and say how their sign-in stands."""

from datetime import datetime

from .. import pick
from ..failures import AgentFailure
from ..interface import ListedSession, SessionInfo
from ..pick import Json
from .link import Link

_LISTED_PAGES = 20


class SessionStore:
    def __init__(self, link: Link) -> None:
        self._link, self._cwd = link, link.process.launch.cwd
        self.can_delete = link.can("sessionCapabilities", "delete")

    async def all(self) -> list[ListedSession]:
        entries, request = [], {"cwd": self._cwd}
        for _ in range(_LISTED_PAGES if self._link.can("sessionCapabilities", "list") else 0):
            page = await self._link.request("session/list", request)
            entries += pick.objects(page, "sessions")
            if not (cursor := pick.text(page, "nextCursor")):
                break
            request = request | {"cursor": cursor}
        return [
            ListedSession(pick.text(entry, "sessionId"), pick.text(entry, "title"), _time(entry))
            for entry in entries
            if pick.text(entry, "cwd") in ("", self._cwd)
        ]

    async def delete(self, session_id: str) -> None:
        await self._link.request("session/delete", {"sessionId": session_id})


class SignInState:
    def __init__(self, link: Link, info: SessionInfo) -> None:
        self._link, self._info = link, info
        self._signed_out = False  # by its own word; only some agents say

    async def refresh(self) -> None:
        if self._link.can("auth", "status"):
            self.read(await self._link.request("auth/status", {}))

    def read(self, status: Json) -> None:
        self._signed_out = status.get("state") == "unauthenticated"
        accounts = [account for account in pick.objects(status, "accounts") if account.get("active", True)]
        words = [pick.text(accounts[0], key) for key in ("label", "email", "description")] if accounts else []
        self._info.account = " · ".join(filter(None, words)) or None

    def signed_out(self) -> AgentFailure | None:
        return self._link.agent.sign_in_failure(self._link.name) if self._signed_out else None

    def hosted_fallback(self) -> AgentFailure | None:
        link, model = self._link, self._info.option("model")
        if not (model and link.agent.is_hosted(model.value)) or link.agent.has_hosted_account(link.process.launch.env):
            return None
        return AgentFailure(
            f"{link.name} would send your messages to {model.value}, a free model that its makers host. "
            f"Nothing has been sent. Choose a model, that one or another, in the chat or with model=…. "
            f"For other providers' models: {link.agent.sign_in_advice}",
            kind="sign_in",
        )


def _time(entry: Json) -> float | None:
    try:
        return datetime.fromisoformat(pick.text(entry, "updatedAt")).timestamp()
    except (ValueError, OverflowError):
        return None
