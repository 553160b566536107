import copy

from hypothesis import given
from hypothesis import strategies as st

from notebook_chat import Persona
from tests.engine.stage import Stage

USES = {
    "send": lambda stage: stage.send("hello", "Ann"),
    "finish": lambda stage: stage.session("Ann") and stage.session("Ann").working and stage.finish("Ann"),
    "stop": lambda stage: stage.do(stage.engine.stop),
    "small": lambda stage: stage.do(stage.engine.roster.get("Ann").choose, "model", "small"),
    "large": lambda stage: stage.do(stage.engine.roster.get("Ann").choose, "model", "large"),
    "activate": lambda stage: stage.do(stage.engine.roster.activate, "Bob"),
    "dismiss": lambda stage: (
        "Bob" in stage.engine.roster.seated and stage.do(stage.engine.dismiss, stage.engine.roster.get("Bob"))
    ),
    "budget": lambda stage: stage.do(stage.engine.budget.set, 3),
    "title": lambda stage: stage.do(lambda: stage.engine.store.retitle("Sales", by_person=True)),
}


@given(st.lists(st.sampled_from(sorted(USES)), max_size=25))
def test_the_state_is_a_value_and_every_difference_is_announced(uses):
    stage = Stage("Ann", "Bob")
    store = stage.engine.store
    seen = [(store.state, copy.deepcopy(store.state))]
    store.changed.listeners.append(lambda: seen.append((store.state, copy.deepcopy(store.state))))
    for use in uses:
        USES[use](stage)
        assert store.state == seen[-1][1]
    stage.close()
    assert all(state == as_it_was for state, as_it_was in seen)


def test_what_changes_nothing_is_not_announced(stage):
    announced = []
    stage.engine.store.changed.listeners.append(lambda: announced.append(stage.engine.store.state.active))
    for name in ("Bob", "Bob", "Ann"):
        stage.do(stage.engine.roster.activate, name)
    assert announced == ["Bob", "Ann"]


def test_a_model_chosen_before_the_agent_starts_is_applied_when_it_does(stage):
    stage.do(stage.engine.roster.get("Ann").choose, "model", "large")
    assert stage.started == []
    stage.send("hello", "Ann")
    assert stage.session("Ann").info.option("model").value == "large"


def test_dismissing_a_persona_ends_its_agent_and_its_grants_and_keeps_its_replies(stage):
    stage.do(lambda: stage.engine.store.update(grants=["run:Ann", "run:Bob"]))
    stage.send("hello", "Ann")
    stage.do(stage.engine.dismiss, stage.engine.roster.get("Ann"))
    state = stage.engine.store.state
    assert (list(state.personas), state.active, state.grants) == (["bob"], "Bob", ["run:Bob"])
    assert (stage.session("Ann").closed.is_set(), len(stage.replies)) == (True, 1)


def test_a_persona_that_is_winding_down_leaves_its_namesake_s_choices_alone(stage):
    roster = stage.engine.roster
    stage.do(roster.add, Persona("Cy", command=["unused"], model="large"))
    stage.send("hello", "Cy")
    leaving = stage.session("Cy")
    leaving.heeds_cancel = False
    stage.do(stage.engine.dismiss, roster.get("Cy"))
    stage.do(roster.add, Persona("Cy", command=["unused"], model="small"))
    stage.do(leaving.owner.info_changed)
    assert roster.get("Cy").config.choices == {"model": "small"}


def test_redefining_an_idle_persona_is_announced(stage):
    announced = []
    stage.engine.changed.listeners.append(lambda: announced.append(True))
    stage.do(stage.engine.roster.add, Persona("Ann", command=["unused"], allowed_models=["small"]))
    assert announced
