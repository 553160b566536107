"""What a conversation has cost: always the sum of its footers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from ..shape import Shape
from .messages import Charge, Message

_NANO = 10**9  # sums are kept in whole billionths, so that revising a reply leaves no rounding behind


class SpendingRow(Shape):
    persona: str
    model: str | None
    replies: int
    tokens: int | None
    dollars: float | None  # None when no reply's cost is known
    footed: float | None = None  # the sum of those costs as the footers round them
    estimated: bool
    partial: bool
    simulated: float | None  # the Demo persona's pretend dollars
    charges: list[Charge]


class Spending(Shape):
    dollars: float | None = None
    footed: float | None = None
    estimated: bool = False
    partial: bool = False  # some reply's cost is unknown, or only a lower bound
    rows: list[SpendingRow] = []


def as_shown(dollars: float) -> float:
    """To a hundredth of a cent, and halves upwards, as the view's `dollars` has it."""
    return math.floor(dollars * 10_000 + 0.5) / 10_000


def _footed(tally: Counter[str]) -> float | None:
    return (tally["footed"] or tally["dollars"]) / _NANO if tally["priced"] else None


def _tally(message: Message) -> Counter[str]:
    tally = Counter(replies=1, tokens=message.tokens or 0)
    if message.charge:
        tally[f"unit:{message.charge.unit}"] = round(message.charge.amount * _NANO)
    if message.cost is None:
        tally["partial"] = not (message.streaming or message.charge) and bool(message.tokens or message.parts)
    elif message.cost_basis == "simulated":
        tally.update(simulated=round(message.cost * _NANO))
    else:
        tally.update(priced=1, dollars=round(message.cost * _NANO), footed=round(as_shown(message.cost) * _NANO))
        tally.update(estimated=message.cost_basis == "estimated", partial=message.cost_basis == "at_least")
    return tally


class Ledger:
    """Keeps the sums as replies change, at a cost that does not grow with the chat."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._rows: defaultdict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        self._entered: dict[str, tuple[tuple[str, str | None], Counter[str]]] = {}
        self.dearest: dict[str, float] = {}  # each persona's costliest reply, once one shows what its turns cost
        self._spending: Spending | None = None
        for message in messages:
            self.enter(message)

    def enter(self, message: Message) -> None:
        if message.role != "persona":
            return
        if earlier := self._entered.get(message.id):
            self._rows[earlier[0]].subtract(earlier[1])
        key, tally = (message.author, message.model_name or message.model), _tally(message)
        self._rows[key].update(tally)
        self._entered[message.id] = key, tally
        self._spending = None
        if not message.streaming and (message.cost or message.stop_reason == "end_turn"):
            self.dearest[message.author] = max(self.dearest.get(message.author, 0), tally["dollars"] / _NANO)

    @property
    def spending(self) -> Spending:
        if self._spending is None:
            total = sum(self._rows.values(), Counter[str]())
            rows = [_row(*key, tally) for key, tally in self._rows.items()]
            self._spending = Spending(
                dollars=total["dollars"] / _NANO if total["priced"] else None,
                footed=_footed(total),
                estimated=total["estimated"] > 0,
                partial=total["partial"] > 0,
                rows=[row for row in rows if row.tokens or row.partial or row.charges or row.dollars is not None],
            )
        return self._spending


def _row(persona: str, model: str | None, tally: Counter[str]) -> SpendingRow:
    return SpendingRow(
        persona=persona,
        model=model,
        replies=tally["replies"],
        tokens=tally["tokens"] or None,
        dollars=tally["dollars"] / _NANO if tally["priced"] else None,
        footed=_footed(tally),
        estimated=tally["estimated"] > 0,
        partial=tally["partial"] > 0,
        simulated=tally["simulated"] / _NANO or None,
        charges=[
            Charge(unit=name.removeprefix("unit:"), amount=amount / _NANO)
            for name, amount in tally.items()
            if name.startswith("unit:") and amount
        ],
    )
