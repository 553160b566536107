import pytest

from notebook_chat import AgentError
from notebook_chat.agents.failures import AgentFailure
from notebook_chat.engine.approvals import Decision
from notebook_chat.errors import Refusal
from tests.engine.stage import FakeSession


def test_a_turn_is_announced_as_it_begins_and_once_its_reply_is_final(stage):
    seen = []
    stage.engine.turns.began.listeners.append(lambda turn: seen.append(("began", turn.message.streaming)))
    stage.engine.turns.ended.listeners.append(lambda turn: seen.append(("ended", turn.message.streaming)))
    stage.send("hello", "Ann")
    stage.finish("Ann")
    assert seen == [("began", True), ("ended", False)]


def test_a_persona_is_told_what_it_missed(stage):
    stage.send("What is the capital?", "Ann")
    stage.finish("Ann", "Canberra.")
    stage.send("Do you agree?", "Bob")
    missed, question = stage.session("Bob").prompts[0]
    assert ("Canberra." in missed, question) == (True, "Do you agree?")


def test_an_agent_that_ignores_stop_is_ended_and_resumed_for_the_next_message(stage):
    stage.send("one", "Ann")
    stubborn = stage.session("Ann")
    stubborn.heeds_cancel = False
    stage.do(stage.engine.stop, wait=60)
    assert (stubborn.closed.is_set(), stage.replies[0].stop_reason) == (True, "cancelled")
    stage.send("two", "Ann")
    assert stage.session("Ann") is not stubborn and stage.session("Ann").id == stubborn.id


def test_a_new_session_under_the_old_id_is_told_everything_again(stage, monkeypatch):
    stage.send("apple", "Ann")
    stage.finish("Ann")
    stage.do(stage.session("Ann").closed.set)
    monkeypatch.setattr(FakeSession, "resumed", property(lambda _: False, lambda *_: None), raising=False)
    stage.send("again", "Ann")
    assert "apple" in stage.session("Ann").prompts[0][0]


def test_a_failed_sign_in_holds_the_messages_behind_it(stage):
    stage.send("one", "Ann")
    stage.send("two", "Ann")
    stage.do(stage.session("Ann").ending.set_exception, AgentFailure("Sign in.", "sign_in"))
    assert (stage.replies[0].failure.kind, stage.waiting) == ("sign_in", [("two", True)])


def test_an_approval_takes_one_answer(stage):
    stage.send("go", "Ann")
    choice, approval = stage.request_approval("Ann")
    approvals = stage.engine.turns.of("Ann").approvals
    assert stage.engine.roster.get("Ann").status == "needs_you"
    with pytest.raises(Refusal, match="not one of the choices"):
        stage.do(approvals.approve, approval, Decision("maybe", "Pat"))
    stage.do(lambda: [approvals.approve(approval, Decision(answer, "Pat")) for answer in ("no", "yes")])
    assert (choice.result().id, stage.replies[0].tool_calls[0].approval.state) == ("no", "rejected")


def test_stop_cancels_an_approval_that_waits(stage):
    stage.send("go", "Ann")
    choice, _ = stage.request_approval("Ann")
    stage.do(stage.engine.stop)
    assert (choice.result(), stage.replies[0].tool_calls[0].approval.state) == (None, "cancelled")


def test_a_spent_budget_sends_nothing_more_until_it_is_raised(stage):
    stage.do(stage.engine.budget.set, 1)
    stage.send("one", "Ann")
    second = stage.send("two", "Ann")
    stage.finish("Ann", cost=1.25)
    assert stage.waiting == [("two", True)]
    with pytest.raises(AgentError, match=r"\$1.25 of its \$1.00"):
        stage.send("three", "Bob")
    stage.do(stage.engine.budget.set, 5)
    stage.do(stage.engine.queue.release, second)
    assert stage.heard("Ann") == ["one", "two"]


def test_under_a_budget_no_turn_starts_beside_one_of_unknown_cost(stage):
    stage.do(stage.engine.budget.set, 1)
    stage.send("both", "Ann", "Bob")
    assert (stage.heard("Ann"), stage.heard("Bob")) == (["both"], [])
    stage.finish("Ann", cost=0.1)
    assert stage.heard("Bob") == ["both"]
