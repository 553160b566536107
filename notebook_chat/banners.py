"""Messages about the chat itself. They are not part of the conversation, and are not saved."""

from collections.abc import Awaitable, Callable, Mapping

from .conversation.parts import Level
from .wire.state import Banner, BannerAction

Action = Callable[[], Awaitable[None]]


class Banners:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._shown: dict[str, tuple[Banner, Mapping[str | None, Action | None]]] = {}

    @property
    def all(self) -> list[Banner]:
        return [banner for banner, _ in self._shown.values()]

    def set(
        self,
        key: str,
        text: str | None,
        level: Level = "warning",
        actions: Mapping[str, Action] | None = None,
        dismissed: Action | None = None,
    ) -> None:
        """Show a banner, with `actions` by label, or remove it when `text` is None."""
        if text is None:
            self._shown.pop(key, None)
        else:
            buttons = [BannerAction(id=label, label=label) for label in actions or {}]
            by_choice: dict[str | None, Action | None] = {None: dismissed}
            by_choice.update(actions or {})
            self._shown[key] = Banner(id=key, level=level, text=text, actions=buttons), by_choice
        self._changed()

    async def close(self, key: str, action: str | None) -> None:
        _, actions = self._shown.pop(key, (None, {}))
        self._changed()
        if chosen := actions.get(action):
            await chosen()
