from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.agents.acp.meter import Meter
from notebook_chat.agents.catalog import UNKNOWN
from notebook_chat.conversation.cost import Ledger
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.personas import Totals
from tests.properties.strategies import dollars, replies


@given(st.lists(st.tuples(st.integers(0, 5), replies)))
def test_the_total_is_the_sum_of_the_footers_however_they_were_revised(revisions):
    ledger, latest = Ledger(), {}
    for number, reply in revisions:
        latest[number] = reply.model_copy(update={"id": str(number)})
        ledger.enter(latest[number])
    real = [reply for reply in latest.values() if reply.cost is not None and reply.cost_basis != "simulated"]
    spending = ledger.spending
    assert spending.dollars == (pytest.approx(sum(reply.cost for reply in real)) if real else None)
    assert sum(row.dollars or 0 for row in spending.rows) == pytest.approx(spending.dollars or 0)
    assert spending.estimated == any(reply.cost_basis == "estimated" for reply in real)
    unknown = any(reply.cost is None and not reply.charge for reply in latest.values())
    assert spending.partial == (unknown or any(reply.cost_basis == "at_least" for reply in real))


@given(st.lists(st.tuples(st.lists(dollars.filter(bool), min_size=1, max_size=3), st.booleans())))
def test_each_turn_costs_its_own_steps_whenever_the_process_is_restarted(turns):
    meter, total = Meter(UNKNOWN, Totals()), 0
    for steps, restart in turns:
        if restart:
            meter = Meter(UNKNOWN, Totals.model_validate_json(meter.totals.model_dump_json()))
        reply = Message(role="persona")
        for reported in accumulate(steps):
            meter.charge(reply, total + reported, "USD")
        total += sum(steps)
        assert reply.cost == pytest.approx(sum(steps))
