"""Fills in one reply's footer, from what the agent reports during the turn and at its end."""

from collections import Counter
from collections.abc import Iterable

from ... import heavy
from ...conversation.figure_sums import NO_FIGURES, added, figures_of
from ...conversation.messages import Charge
from ...conversation.reply import Reply
from .. import pick
from ..interface import SessionInfo
from ..pick import Json
from ..vendors.base import Extras
from . import model_names, prices
from .meter import Meter
from .tool_cards import ToolRecord


class Figures:
    """Of one prompt. They are worked out on a message of their own, and added to what the reply held before."""

    def __init__(self, reply: Reply, meter: Meter, info: SessionInfo, unlisted_model: str, owed: Reply | None) -> None:
        """`owed` is the reply before, if the agent has yet to report some of its cost."""
        self._owed = self.unsettled = None if owed is reply else owed
        self._subagents: dict[str, int] = {}  # the size of each one's last call
        self._delegated_tokens, self._delegated_cost = 0, 0.0
        self._reply, self._meter, self._info = reply, meter, info
        self._message = reply.message.model_copy(update=NO_FIGURES)
        prompted_before = reply.message.stop_reason or figures_of(reply.message) != NO_FIGURES
        self._earlier = reply.message.model_copy() if prompted_before else None
        self._ended = False
        self._calls: list[int] = []  # the size of each model call, for an agent that reports them
        self._largest: int | None = None
        self._acted = False  # since the last report of usage
        self._has_begun = False
        model, effort = info.option("model"), info.option("effort")
        if not reply.message.model:  # an earlier prompt may have shown which one an alias stands for
            self._name_model(str(model.value) if model else unlisted_model)
        if effort and effort.value != "default":
            reply.message.effort = str(effort.value)

    def read(self, kind: str, update: Json, extras: Extras, *, stopping: bool) -> None:
        self._name_model(extras.model)
        if extras.credits is not None:
            self._message.charge = Charge(amount=extras.credits, unit="credits")
            self._revise()
        if kind.startswith(("agent_", "tool_call")):
            self._acted = self._has_begun = True
        elif kind == "usage_update":
            self._read_usage(update, stopping)

    def _read_usage(self, update: Json, stopping: bool) -> None:
        message, meter = self._message, self._meter
        if size := pick.count(update, "used"):
            self._largest = max(size, self._largest or 0)
            repeated = size == meter.totals.last_call and (stopping or not self._acted)
            if meter.agent.reports_each_call and self._reply.message.streaming and self._has_begun and not repeated:
                self._add_call(size)
            meter.totals.last_call, self._acted = size, False
        if (total := pick.number(update, "cost", "amount")) is None:
            return
        if not self._has_begun and meter.is_baseline(total):
            meter.set_baseline(total)
            return
        if not meter.totals.reports_cost and total:  # an estimate gives way to the real figure
            message.cost, message.cost_basis = None, "reported"
        meter.charge(message, total, pick.text(update, "cost", "currency") or "USD")
        self._revise()

    def count(self, result: Json, calls: Iterable[ToolRecord], *, stopped: bool) -> None:
        """`result` is the prompt's response, and is empty for a turn that failed or that no prompt began."""
        message, calls = self._message, list(calls)
        by_model = pick.objects(result, "_meta", "quota", "model_usage")
        delegated = any(call.delegates for call in calls)
        summed = delegated and self._meter.agent.subagent_tokens == "by_model" and by_model
        self._meter.count(message, _summed(by_model) if summed else result.get("usage"), used_tools=bool(calls))
        if message.tokens and delegated and not summed and self._meter.agent.subagent_tokens != "included":
            message.tokens_at_least = True
            if message.cost_basis == "estimated":
                message.cost_basis = "at_least"
        if delegated and stopped and self._meter.totals.reports_cost:  # the subagent's share comes with the next report
            message.tokens_at_least, message.cost_basis, self.unsettled = True, "at_least", self._reply
        if named := [entry for entry in by_model if pick.text(entry, "model") not in model_names.PLACEHOLDERS]:
            main = max(named, key=lambda entry: pick.count(entry, "token_count", "totalTokens") or 0)
            self._name_model(pick.text(main, "model"))
        if not calls and message.tokens:
            self._calls = self._calls or [message.tokens]
        self._ended = True
        self._fill_in()

    async def estimate(self) -> None:
        message = self._message
        if not message.token_split:
            return
        if self._meter.needs_estimate(message):
            await heavy.load("genai_prices")
            guessed, message.cost = message.cost, None
            prices.estimate(message, self._calls, self._largest)
            message.cost = guessed if message.cost is None else round(message.cost + self._delegated_cost, 9)
            self._meter.totals.output_per_call = (message.token_split.output or 0) / max(1, len(self._calls))
        elif self._owed and self.unsettled is self._owed and message.cost:
            await heavy.load("genai_prices")
            self._hand_back(self._owed, message.cost)
        if self._delegated_tokens:
            message.tokens, message.token_split = (message.tokens or 0) + self._delegated_tokens, None
        self._fill_in()

    def add_subagent_call(self, session_id: str, size: int, *, stopping: bool) -> None:
        before, self._subagents[session_id] = self._subagents.get(session_id, 0), size
        if not (stopping and size == before):
            self._delegated_tokens += size
            self._delegated_cost += self._add_running(size, before)

    def _add_call(self, size: int) -> None:
        self._calls.append(size)
        self._add_running(size, self._meter.totals.last_call)

    def _add_running(self, size: int, size_before: int) -> float:
        """A running estimate, so that the budget holds during a turn, and one that ends with no usage still counts."""
        message, totals = self._message, self._meter.totals
        message.tokens = (message.tokens or 0) + size
        price = None if totals.reports_cost else prices.guess(message.model, size, size_before, totals.output_per_call)
        if price is not None:
            message.cost, message.cost_basis = round((message.cost or 0) + price, 9), "estimated"
        self._revise()
        return price or 0.0

    def _fill_in(self) -> None:
        own, earlier = self._message, self._earlier
        for name, figure in (added(earlier, own, ended=self._ended) if earlier else figures_of(own)).items():
            setattr(self._reply.message, name, figure)

    def _revise(self) -> None:
        self._fill_in()
        self._reply.revise()

    def _hand_back(self, owed: Reply, reported: float) -> None:
        """This turn keeps what its tokens cost at list prices. The total stays as the agent reported it."""
        message, own = self._message, self._message.model_copy(update={"cost": None})
        prices.estimate(own, self._calls, self._largest)
        self.unsettled = None
        if own.cost is not None and own.cost < reported:
            message.cost, message.cost_basis = own.cost, "estimated"
            owed.message.cost = round((owed.message.cost or 0) + reported - own.cost, 9)
            owed.message.cost_basis = "estimated"
            self._revise()
            owed.revise()

    def _name_model(self, answered: str) -> None:
        message = self._reply.message
        if answered not in model_names.PLACEHOLDERS and message.streaming:
            option = self._info.option("model")
            listed = option.find(answered) if option else None
            message.model, message.model_name = answered, model_names.readable(answered, listed.name if listed else "")
            self._message.model = answered  # for its prices


def _summed(by_model: list[Json]) -> Json:
    total = Counter[str]()
    for entry in by_model:
        counts = pick.dig(entry, "token_count")
        total.update({name: pick.count(counts, name) or 0 for name in counts} if isinstance(counts, dict) else {})
    return {**total, "cachedReadTokens": total["cachedInputTokens"]}
