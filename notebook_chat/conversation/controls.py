"""What an agent offers and reports beside its replies."""

from typing import Literal

from ..shape import Shape

Value = str | bool
Category = Literal["model", "effort", "mode", "other"]


class OptionChoice(Shape):
    value: str
    name: str
    description: str = ""
    group: str = ""


class Option(Shape):
    """A select, or a switch when `value` is a boolean."""

    id: str
    name: str
    description: str = ""
    category: Category = "other"
    value: Value
    choices: list[OptionChoice] = []

    @property
    def key(self) -> str:
        """What a choice is saved under. Categories mean the same in every agent; ids do not."""
        return self.id if self.category == "other" else self.category

    def find(self, wanted: Value) -> OptionChoice | None:
        """The choice with this value or, in any letter case, this value or name."""
        folded = str(wanted).casefold()
        exact = (choice for choice in self.choices if choice.value == wanted)
        loose = (choice for choice in self.choices if folded in (choice.value.casefold(), choice.name.casefold()))
        return next(exact, None) or next(loose, None)

    @property
    def value_name(self) -> str:
        choice = self.find(self.value)
        return choice.name if choice else str(self.value)


class SlashCommand(Shape):
    name: str
    description: str = ""
    hint: str = ""


class PlanStep(Shape):
    text: str
    status: Literal["pending", "in_progress", "completed"] = "pending"


class ContextUse(Shape):
    fraction: float
    used: int | None = None
    size: int | None = None


class Quota(Shape):
    label: str
    fraction: float | None = None
    detail: str = ""
