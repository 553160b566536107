import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.errors import Refusal
from tests.engine.stage import Stage


def test_a_persona_takes_one_message_at_a_time_and_others_go_beside_it(stage):
    for text, to in (("one", "Ann"), ("two", "Ann"), ("three", "Bob")):
        stage.send(text, to)
    assert (stage.heard("Ann"), stage.heard("Bob"), stage.waiting) == (["one"], ["three"], [("two", False)])
    stage.finish("Ann")
    assert (stage.heard("Ann"), stage.waiting) == (["one", "two"], [])


def test_a_message_for_two_is_not_overtaken_by_one_for_the_idle_one(stage):
    stage.send("one", "Ann")
    stage.send("both", "Ann", "Bob")
    stage.send("later", "Bob")
    assert stage.heard("Bob") == []
    stage.finish("Ann")
    stage.finish("Bob")
    assert stage.heard("Bob") == ["both", "later"]


def test_stop_holds_what_waits_until_it_is_released(stage):
    stage.send("one", "Ann")
    second = stage.send("two", "Ann")
    stage.do(stage.engine.stop)
    assert (stage.replies[0].stop_reason, stage.waiting, stage.engine.busy) == ("cancelled", [("two", True)], False)
    stage.do(stage.engine.queue.release, second)
    assert stage.heard("Ann") == ["one", "two"]


def test_a_message_that_is_being_edited_keeps_its_place(stage):
    queue = stage.engine.queue
    stage.send("one", "Ann")
    second = stage.send("tow", "Ann")
    stage.send("three", "Ann")
    stage.do(queue.open_editor, second, "browser")
    stage.finish("Ann")
    assert stage.heard("Ann") == ["one"]
    stage.do(queue.edit, second, "browser", "two", ["Ann"], [])
    stage.finish("Ann")
    assert stage.heard("Ann") == ["one", "two", "three"]


def test_an_empty_message_is_refused_and_changes_nothing(stage):
    before = stage.engine.store.state
    with pytest.raises(Refusal, match="empty"):
        stage.send(" \n", "Ann")
    assert stage.engine.store.state == before


STEPS = st.tuples(
    st.sampled_from(["send", "send", "both", "finish", "stop", "release"]), st.sampled_from(["Ann", "Bob"])
)


@given(st.lists(STEPS, max_size=40))
def test_however_it_is_used_each_message_is_heard_once_or_still_waits(steps):
    stage, sent = Stage("Ann", "Bob"), {"Ann": [], "Bob": []}
    for number, (step, name) in enumerate(steps):
        if step in ("send", "both"):
            stage.send(str(number), *(to := [name] if step == "send" else list(sent)))
            for recipient in to:
                sent[recipient].append(str(number))
        elif step == "finish" and stage.session(name) and stage.session(name).working:
            stage.finish(name)
        elif step == "stop":
            stage.do(stage.engine.stop, name)
        elif step == "release" and stage.waiting:
            stage.do(stage.engine.queue.release, stage.engine.queue.waiting[0].id)
        for persona, texts in sent.items():
            waiting = [item.text for item in stage.engine.queue.waiting if persona in item.to]
            assert sorted(stage.heard(persona) + waiting, key=int) == texts
            assert sum(reply.streaming for reply in stage.replies if reply.author == persona) <= 1
    stage.close()
