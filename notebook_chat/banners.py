"""Messages about the chat itself. They are not part of the conversation, and are not saved."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Literal

from .conversation.parts import Level
from .wire.state import Banner, BannerAction

Action = Callable[[], Awaitable[None]] | Literal["budget"]  # something to do, or a dialog for the view to open


class Banners:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._shown: dict[str, tuple[Banner, dict[int | None, Action | None]]] = {}

    @property
    def all(self) -> list[Banner]:
        return [banner for banner, _ in self._shown.values()]

    def shows(self, key: str) -> bool:
        return key in self._shown

    def set(
        self,
        key: str,
        text: str | None,
        level: Level = "warning",
        actions: Mapping[str, Action] | None = None,
        dismissed: Action | None = None,
    ) -> None:
        """Show a banner, with `actions` by label, or remove it when `text` is None."""
        if text is not None:
            buttons = [
                BannerAction(label=label, opens=None if callable(do) else do) for label, do in (actions or {}).items()
            ]
            by_choice = {None: dismissed} | dict(enumerate((actions or {}).values()))
            self._shown[key] = Banner(id=key, level=level, text=text, actions=buttons), by_choice
            self._changed()
        elif self._shown.pop(key, None):
            self._changed()

    async def close(self, key: str, action: int | None) -> None:
        _, actions = self._shown.pop(key, (None, {}))
        self._changed()
        if callable(chosen := actions.get(action)):
            await chosen()
