import json
import re
from decimal import Decimal

import pytest

from notebook_chat import AgentError
from tests.api.viewer import do
from tests.support.scripted import bot, script, until, update


def running_total(amount, currency="USD"):
    return update("usage_update", used=1, size=10, cost={"amount": amount, "currency": currency})


def test_each_reply_costs_the_step_in_the_running_total_across_restarts(make_chat):
    chat = make_chat(bot())
    chat.ask("one")
    with pytest.raises(AgentError):
        chat.ask("crash")
    assert (chat.ask(script({"cost": 0.5})).cost, chat.cost) == (0.5, 0.53)


def test_a_free_turn_after_a_restart_is_not_charged_the_whole_session_again(make_chat):
    chat = make_chat(bot())
    chat.ask("one")
    with pytest.raises(AgentError):
        chat.ask("crash")
    assert (chat.ask(script({"say": "Nothing to do"}, {"cost": 0})).cost, chat.cost) == (0, 0.03)


def test_a_running_total_that_begins_again_is_never_negative(make_chat):
    chat = make_chat(bot("Bot", "--no-cost"))
    assert [chat.ask(script(running_total(total))).cost for total in (1.0, 1.5, 0.25)] == [1.0, 0.5, 0.25]


def test_an_update_without_cost_erases_nothing(make_chat):
    chat = make_chat(bot("Bot", "--no-cost"))
    assert chat.ask(script(running_total(0.2), update("usage_update", used=2, size=10))).cost == 0.2


def test_other_currencies_are_not_added_to_dollars(make_chat):
    chat = make_chat(bot("Bot", "--no-cost"))
    reply = chat.ask(script(running_total(2, "EUR")))
    assert (reply.cost, reply.charge.amount, reply.charge.unit, chat.cost) == (None, 2, "EUR", 0)


def test_tokens_without_a_cost_are_estimated_and_marked(make_chat):
    model = {"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": "gpt-4o"}
    chat = make_chat(bot("Bot", "--no-cost"))
    chat.ask(script(update("config_option_update", configOptions=[{**model, "options": []}])))
    reply = chat.ask("hello")
    assert (reply.cost, reply.cost_basis) == (pytest.approx(1000 * 2.5e-6 + 240 * 10e-6), "estimated")


def test_a_turn_that_passes_the_budget_is_stopped_and_nothing_more_is_sent(make_chat, agents):
    chat = make_chat(bot("Bot", "--no-cost"), budget=1)
    reply = chat.ask(script({"say": "Spending"}, running_total(1.25), {"gate": "never"}))
    assert (reply.stop_reason, reply.text, chat.cost) == ("budget", "Spending", 1.25)
    with pytest.raises(AgentError, match=r"\$1.25 of its \$1.00 budget"):
        chat.ask("more")
    assert len(agents.prompts()) == 1
    chat.budget = 2
    assert chat.ask("say more").text == "more"


def test_the_budget_holds_back_what_was_already_waiting(make_chat, agents):
    chat = make_chat(bot(), budget=0.02)
    chat.post("gate go")
    chat.post("say second")
    agents.open_gate("go")
    until(lambda: not chat.busy)
    assert "second" not in json.dumps(agents.prompts())


def test_parallel_turns_do_not_multiply_the_overshoot_of_a_budget(make_chat, agents):
    chat = make_chat(*(bot(f"Bot{number}") for number in range(6)), budget=1)
    chat.ask_all(script({"cost": 0.165}))
    replies = chat.ask_all(script({"say": "Spent"}, {"cost": 1}))
    assert (chat.cost, len(agents.prompts())) == (1.99, 7)
    assert [reply.stop_reason for reply in replies].count("budget") >= 5


def test_turns_run_side_by_side_while_the_budget_has_room_for_them(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bo"), budget=1)
    assert [reply.text for reply in chat.ask_all("say one")] == ["one", "one"]
    chat.post("gate go", to=["Ada", "Bo"])
    until(lambda: len(agents.prompts()) == 4)
    agents.open_gate("go")


def test_footers_add_up_to_the_total(make_chat, workspace):
    chat = make_chat(bot())
    for cost in [0.03] * 4 + [0.014] * 5 + [0.01234] * 3:
        chat.ask(script({"cost": cost}))
    footers = re.findall(r"· \\?\$([\d.]+)", chat.export(workspace / "chat.md").read_text())
    assert sum(map(Decimal, footers)) == Decimal("0.2269")
    assert do(chat, "hello").state.spending.footed == 0.2269
