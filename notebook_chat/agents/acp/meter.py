"""Turns an agent's running totals into each turn's own tokens and cost."""

from typing import Any

from ...conversation.messages import Charge, Message, TokenSplit
from ...conversation.personas import Totals
from .. import pick
from ..vendors.base import AgentSpec

_COUNTS = ("totalTokens", "inputTokens", "outputTokens", "thoughtTokens", "cachedReadTokens", "cachedWriteTokens")


class Meter:
    def __init__(self, agent: AgentSpec, totals: Totals) -> None:
        self.agent, self.totals = agent, totals
        self._first_report = True
        self._may_have_rewound = agent.cost_rewinds and totals.ending == "unseen"
        self._without_baseline: Message | None = None
        if agent.cost_rewinds and totals.ending == "killed":
            totals.cost = totals.cost_at_clean_exit
        if agent.usage_scope == "process":
            totals.tokens = {}
        totals.ending = "unseen"

    def process_ended(self, *, cleanly: bool) -> None:
        self.totals.ending = "clean" if cleanly else "killed"
        if cleanly:
            self.totals.cost_at_clean_exit = self.totals.cost or 0.0

    def set_baseline(self, total: float) -> None:
        """The agent said, while its session loaded, where its cost stands."""
        self.totals.cost, self._first_report = total, False

    def is_baseline(self, total: float) -> bool:
        """Of a report that comes before anything else in a turn: Goose's follows its answer to session/load."""
        return self._first_report and self.totals.cost in (None, total)

    def charge(self, message: Message, total: float, currency: str) -> None:
        """Add the step in the agent's running cost to `message`."""
        totals, first = self.totals, self._first_report
        before, totals.cost, self._first_report = totals.cost, total, False
        totals.reports_cost = totals.reports_cost or total > 0
        if before is None:
            self._without_baseline = message
        if before is None or message is self._without_baseline:
            return
        if not totals.reports_cost:  # an agent that cannot price its model reports zero
            return
        if total < before:  # the total began again
            rewound = self.agent.cost_rewinds and first and totals.cost_at_clean_exit < total
            before = totals.cost_at_clean_exit if rewound else 0.0
        elif first and self._may_have_rewound and before > totals.cost_at_clean_exit:
            message.cost_basis = "at_least"
        if currency.upper() != "USD":
            earlier = message.charge.amount if message.charge else 0.0
            message.charge = Charge(amount=round(earlier + total - before, 9), unit=currency)
            return
        message.cost = round((message.cost or 0.0) + total - before, 9)
        if self.agent.simulated:
            message.cost_basis = "simulated"

    def needs_estimate(self, message: Message) -> bool:
        """Not when the agent reports cost: what it leaves out now comes in its next step."""
        if self.agent.simulated or self.agent.is_local:
            return False
        if (message.cost is not None and self.totals.reports_cost) or message.charge:
            return False
        return not self.totals.reports_cost or message is self._without_baseline

    def count(self, message: Message, usage: Any, *, used_tools: bool) -> None:
        """Set the tokens of `message` from the `usage` of the response that ended it."""
        counts = {name: value for name in _COUNTS if (value := pick.count(usage, name)) is not None}
        if not counts.get("totalTokens"):  # absent, or zeros after a cancel, an error or a command
            if used_tools:  # so a running total has moved, and its next step would not be one turn's
                self.totals.tokens = None
            return
        if self.agent.usage_scope in ("process", "session"):
            before, self.totals.tokens = self.totals.tokens, counts
            if before is None:
                return
            if counts["totalTokens"] >= before.get("totalTokens", 0):
                counts = {name: max(0, value - before.get(name, 0)) for name, value in counts.items()}
        elif self.agent.usage_scope == "last_call":
            before, self.totals.tokens = self.totals.tokens, counts
            if counts == before and not message.cost:  # repeated from the turn before, after a cancel or an error
                return
            message.tokens_at_least = used_tools
        total, given, output, thinking, read, written = (counts.get(name) for name in _COUNTS)
        if given is not None and self.agent.input_includes_cache:
            given = max(0, given - (read or 0) - (written or 0))
        if thinking and self.agent.total_omits_thinking:
            total, output = (total or 0) + thinking, (output or 0) + thinking
        if total:
            message.tokens = total
            message.token_split = TokenSplit(
                input=given, cache_read=read, cache_write=written, output=output, thinking=thinking
            )
