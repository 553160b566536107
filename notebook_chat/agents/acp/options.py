"""Reads an agent's options, in their current form and the two older ones, as one list."""

from ...conversation.controls import Category, Option, OptionChoice, Value
from .. import pick
from ..pick import Json

_CATEGORIES: dict[str, Category] = {"model": "model", "thought_level": "effort", "thinking": "effort", "mode": "mode"}
_ORDER = ("model", "effort", "mode", "other")


class Options:
    def __init__(self) -> None:
        self.all: list[Option] = []
        self._config: list[Option] = []
        self._older: dict[str, Option] = {}

    def request_to_set(self, option: Option, value: Value) -> tuple[str, Json]:
        if self._older.get(option.category) is not option:
            switch = {"type": "boolean"} if isinstance(value, bool) else {}
            return "session/set_config_option", {"configId": option.id, "value": value, **switch}
        if option.category == "model":
            return "session/set_model", {"modelId": value}
        return "session/set_mode", {"modeId": str(value)}

    def read(self, result: Json) -> None:
        """Take in whichever forms a response or an update holds."""
        if isinstance(result.get("configOptions"), list):
            self._config = []
            for entry in pick.objects(result, "configOptions"):
                if option := _config_option(entry, taken={option.category for option in self._config}):
                    self._config.append(option)
        older: tuple[tuple[Category, str, str], ...] = (("model", "Model", "modelId"), ("mode", "Mode", "id"))
        for category, name, id_key in older:
            state = result.get(f"{category}s")
            if choices := [_choice(entry, id_key) for entry in pick.objects(state, f"available{name}s")]:
                value = pick.text(state, f"current{name}Id")
                self._older[category] = Option(id=category, name=name, category=category, value=value, choices=choices)
        self._combine()

    def show(self, key: str, value: Value) -> None:
        """Record a new value. Options are replaced, never changed in place, so that a change can be seen."""
        self._config = [o.model_copy(update={"value": value}) if o.key == key else o for o in self._config]
        if key in self._older:
            self._older[key] = self._older[key].model_copy(update={"value": value})
        self._combine()

    def _combine(self) -> None:
        covered = {option.category for option in self._config}
        options = self._config + [option for option in self._older.values() if option.category not in covered]
        self.all = sorted(options, key=lambda option: _ORDER.index(option.category))


def _config_option(entry: Json, taken: set[Category]) -> Option | None:
    option_id, value = pick.text(entry, "id"), entry.get("currentValue")
    if not option_id or not isinstance(value, str | bool) or entry.get("type", "select") not in ("select", "boolean"):
        return None
    choices = []
    for item in pick.objects(entry, "options"):
        if "options" in item:
            choices += [_choice(member, "value", pick.text(item, "name")) for member in pick.objects(item, "options")]
        else:
            choices.append(_choice(item, "value"))
    category = _CATEGORIES.get(pick.text(entry, "category") or option_id, "other")
    return Option(
        id=option_id,
        name=pick.text(entry, "name") or option_id,
        description=pick.text(entry, "description"),
        category="other" if category in taken or isinstance(value, bool) else category,
        value=value,
        choices=choices,
    )


def _choice(entry: Json, id_key: str, group: str = "") -> OptionChoice:
    value = pick.text(entry, id_key)
    name = pick.text(entry, "name") or value
    return OptionChoice(value=value, name=name, description=pick.text(entry, "description"), group=group)
