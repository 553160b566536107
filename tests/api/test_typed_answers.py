import asyncio
import copy
import datetime
import enum
import json
import pickle
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NewType, TypedDict

import pandas as pd
import pytest
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator

from notebook_chat import AgentError, background
from tests.api.viewer import do
from tests.support.scripted import bot, script, until, update

TOOL = update("tool_call", toolCallId="1", title="Look", status="completed")


class City(BaseModel):
    """A place to live."""

    name: str
    people: int = Field(gt=0, description="In thousands")


class Tree(BaseModel):
    label: str
    children: list["Tree"]


class Page[T](BaseModel):
    items: list[T]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: datetime.date
    pair: tuple[int, str]


@dataclass
class Point:
    x: float
    y: float


class Row(TypedDict):
    key: str


class Mood(enum.Enum):
    GLAD = "glad"
    SAD = "sad"


class Unknown:
    pass


class Holder(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    thing: Unknown


type Nested = int | list[Nested]

OSLO, OSLO_JSON = City(name="Oslo", people=700), '{"name": "Oslo", "people": 700}'
FITTING = [
    (City, f"Here it is:\n```json\n{OSLO_JSON}\n```\nSee [1].", OSLO),
    (list[City], f"They are: [{OSLO_JSON}].", [OSLO]),
    (
        Tree,
        '{"label": "a", "children": [{"label": "b", "children": []}]}',
        Tree(label="a", children=[Tree(label="b", children=[])]),
    ),
    (Page[int], '{"items": [1]}', Page[int](items=[1])),
    (Strict, '{"day": "2020-02-03", "pair": [1, "a"]}', Strict(day=datetime.date(2020, 2, 3), pair=(1, "a"))),
    (Point, '```json {"x": 1, "y": 2}```', Point(1, 2)),
    (Row, '```\n{"key": "```"}\n```', {"key": "```"}),
    (Mood, "**glad**", Mood.GLAD),
    (Literal["yes", "no"], "no.", "no"),
    (int, "Of 3 files, the answer is 42.", 42),
    (bool, "False", False),
    (str, "Use `x[0]`, as in 42 other places.", "Use `x[0]`, as in 42 other places."),
    (str, 'Its title is "Dune".\nIt sold well.', 'Its title is "Dune".\nIt sold well.'),
    (Path, "data/a.csv", Path("data/a.csv")),
    (str, 'Sure:\n\n"Oslo"', "Oslo"),
    (None, "```json\nnull\n```", None),
    (City | None, "null", None),
    (int | str, '"7"', "7"),
    (Annotated[float, Field(gt=0, lt=1)], "0.5", 0.5),
    (Annotated[set[int], Field(min_length=3)], "[1, 2, 3]", {1, 2, 3}),
    (dict[Mood, datetime.date], '{"sad": "2020-02-03"}', {Mood.SAD: datetime.date(2020, 2, 3)}),
    (Nested, "[1, [2]]", [1, [2]]),
    (NewType("Id", int), "3", 3),
    (Any, '{"a": null}', {"a": None}),
]


def answers(first, *later):
    """Each is a text, or a list of steps."""
    steps = [[{"say": each}] if isinstance(each, str) else each for each in (first, *later)]
    return script({"retries": steps[1:]}, *steps[0])


def notices(reply):
    return [part for part in reply.parts if part.type == "notice"]


def test_any_type_comes_back_validated_at_the_first_try(make_chat, agents):
    chat = make_chat(bot())
    for returns, text, expected in FITTING:
        reply = chat.ask(answers(text), returns=returns)
        assert (reply.value, type(reply.value), reply.text) == (expected, type(expected), text)
        assert chat.messages[-1] is reply
    assert len(agents.prompts()) == len(FITTING)
    assert all(words in agents.prompts()[0] for words in ("A place to live.", "In thousands", '"exclusiveMinimum": 0'))

    for convert in (PlainValidator, BeforeValidator):
        table = chat.ask(answers('[{"a": 1}, {"a": 2}]'), returns=Annotated[pd.DataFrame, convert(pd.DataFrame)])
        assert table.value["a"].tolist() == [1, 2]
        assert "Python DataFrame" in agents.prompts()[-1]
    assert table in chat.messages
    assert chat.ask("say plain", None, (), None, 30).text == "plain"
    assert "answer-format" not in agents.prompts()[-1]


def test_the_demo_makes_up_a_value_that_fits(make_chat):
    chat = make_chat("demo")
    chat.configure(fast=True)
    for returns, _, _ in FITTING:
        reply = chat.ask("Plot something", returns=returns)
        assert (notices(reply), "simulated" in reply.text, reply.cost_basis) == ([], True, "simulated")
    assert chat.ask("Name one", returns=City).value == City(name="simulated", people=1)


def test_what_cannot_be_answered_is_refused_before_anything_is_sent(make_chat, agents):
    chat = make_chat(bot())
    hopeless = [Unknown, pd.DataFrame, list[Unknown], Holder, Callable[[], int], list["Missing"]]  # noqa: F821
    lazy = [Iterable[int], Page[Iterable[int]]]
    for returns in [*hopeless, *lazy, 5, "int", [int], {"type": "int"}, OSLO, len]:
        with pytest.raises(ValueError, match="returns"):
            chat.ask("say 1", returns=returns)
    with pytest.raises(ValueError, match="slash command goes alone"):
        chat.ask("@Bot /review a.py", returns=int)
    assert (chat.messages, agents.started()) == ([], [])


def test_a_misfit_is_sent_back_twice_and_then_raises_with_the_text(make_chat, agents):
    chat = make_chat(bot())
    wrong = f'For example:\n```json\n{OSLO_JSON}\n```\nMine:\n```json\n{{"name": "Bergen", "people": 0}}\n```'
    reply = chat.ask(answers(wrong, "Sorry!", OSLO_JSON), returns=City)
    assert (reply.value, reply.text, reply.stop_reason) == (OSLO, OSLO_JSON, "end_turn")
    assert [part.type for part in reply.parts] == ["text", "notice", "text", "notice", "text"]
    assert notices(reply)[0].title == "The answer does not fit City, and was sent back (1 of 2)"
    assert notices(reply)[0].detail == "people: Input should be greater than 0"
    assert notices(reply)[0].detail in agents.prompts()[1]
    assert (reply.tokens, reply.token_split.output, reply.cost, chat.cost) == (3720, 720, 0.09, 0.09)
    assert len(chat.messages) == 2

    with pytest.raises(AgentError, match=r"(?s)did not fit int in 3 tries.*It said:\nthird"):
        chat.ask(answers("first", "second", "third", "4"), returns=int)
    assert len(agents.prompts()) == 6
    assert [notice.level for notice in notices(chat.messages[-1])] == ["warning", "warning", "error"]
    assert not hasattr(chat.messages[-1], "value")


def test_narration_is_no_answer_and_an_answer_may_come_in_pieces(make_chat):
    chat = make_chat(bot())
    reply = chat.ask(answers([{"say": "I will try\n[1, 2]"}, TOOL, {"say": "That failed."}], "[3]"), returns=list[int])
    assert (reply.value, len(notices(reply))) == ([3], 1)
    pieces = [{"say": OSLO_JSON[:12]}, {"think": "How many?"}, {"say": OSLO_JSON[12:]}]
    assert chat.ask(answers(pieces), returns=City).value == OSLO
    assert chat.ask(answers([{"say": "41"}, {"think": "No."}, {"say": "Rather:\n42"}]), returns=int).value == 42


def test_what_would_validate_only_by_accident_is_sent_back(make_chat):
    class Findings(BaseModel):
        risks: list[str] = []

    chat = make_chat(bot())
    reply = chat.ask(answers('{"answer": {"risks": ["leak"]}}', '{"risks": ["leak"], "more": 1}'), returns=Findings)
    assert reply.value.risks == ["leak"]
    assert chat.ask(answers("true", "```json\nfalse\n```", "7"), returns=int).value == 7
    assert chat.ask(answers("{}"), returns=Findings | None).value.risks == []
    assert chat.ask(answers('{"a": 1}'), returns=Findings | dict[str, int]).value in ({"a": 1}, Findings())
    assert chat.ask(answers("I could not find it.", "null", '"my a.csv"'), returns=Path).value == Path("my a.csv")


def test_the_end_of_an_answer_that_comes_just_after_its_turn_is_not_sent_back(make_chat, agents):
    chat = make_chat(bot())

    def wait_for_the_rest(numbers):
        until(lambda: "Mine" in chat.messages[-1].text)
        assert len(numbers) == 2
        return numbers

    late = [{"say": "[1]"}, {"buffer": True}, {"afterwards": [{"say": "\nMine:\n[2, 3]"}]}]
    assert chat.ask(answers(late), returns=Annotated[list[int], AfterValidator(wait_for_the_rest)]).value == [2, 3]
    assert len(agents.prompts()) == 1


def test_a_value_stays_in_the_kernel(make_chat, workspace):
    chat = make_chat(bot())
    reply = chat.ask(answers("1"), returns=Annotated[int, AfterValidator(lambda _: "made here")])
    assert reply.value == "made here"
    assert "made here" not in reply.model_dump_json() + chat.export("chat.json").read_text()
    other = make_chat(bot())
    other.load("chat.json")
    for message in (other.messages[-1], chat.ask("say 1"), copy.deepcopy(reply), pickle.loads(pickle.dumps(reply))):
        with pytest.raises(AttributeError, match="Ask with returns="):
            _ = message.value


def test_only_a_validator_s_own_message_reaches_the_agent(make_chat, agents, workspace):
    secret = "hunter" + "2"

    class Cat(BaseModel):
        kind: Literal["cat"]

    class Dog(BaseModel):
        kind: Literal["dog"]

    def refuse(_):
        raise ValueError("must be a real town")

    class Leaky(BaseModel):
        key: str = secret
        swapped: Annotated[int, BeforeValidator(lambda _: secret)]
        keyed: Annotated[dict[str, int], BeforeValidator(lambda _: {secret: secret})]
        tagged: Annotated[Cat | Dog, Field(discriminator="kind"), BeforeValidator(lambda _: {"kind": secret})]
        town: Annotated[str, AfterValidator(refuse)]

    chat, text = make_chat(bot()), json.dumps(dict.fromkeys(["swapped", "keyed", "tagged", "town"], "x"))
    with pytest.raises(AgentError, match="town: Value error, must be a real town"):
        chat.ask(answers(text, text, text), returns=Leaky)
    with pytest.raises(AgentError, match=f"(?s)Traceback.*KeyError: '{secret}'"):
        chat.ask(answers("1", "1", "1"), returns=Annotated[int, AfterValidator(lambda _: {}[secret])])
    assert "must be a real town" in agents.prompts()[1]
    assert "raised KeyError" in agents.prompts()[-1]
    assert secret not in "".join(agents.prompts()) + chat.export("chat.json").read_text()


def test_validators_run_where_the_caller_is_and_cannot_ask(make_chat):
    chat = make_chat(bot())
    Where = Annotated[int, AfterValidator(lambda _: (threading.current_thread(), background.is_current()))]
    assert chat.ask(answers("1"), returns=Where).value == (threading.main_thread(), False)

    async def main():
        on_loop = await chat.ask_async(answers("no", "1"), returns=Where)
        return on_loop.value, (await asyncio.to_thread(chat.ask, answers("1"), returns=Where)).value[1]

    assert asyncio.run(main()) == ((threading.main_thread(), False), False)
    with pytest.raises(AgentError, match="cannot be called from inside a validator"):
        chat.ask(answers("1", "1", "1"), returns=Annotated[int, AfterValidator(lambda _: chat.ask("say 1"))])


def test_ask_all_gives_each_a_value_and_raises_once_all_have_finished(make_chat):
    chat, verdicts = make_chat(bot("Ann"), bot("Bob")), iter([True, False, False, False])
    assert [reply.value for reply in chat.ask_all(answers("no", "1"), returns=int)] == [1, 1]

    def only_once(number):
        assert next(verdicts)
        return number

    with pytest.raises(AgentError, match="did not fit int"):
        chat.ask_all(answers("2", "2", "2"), returns=Annotated[int, AfterValidator(only_once)])
    assert sorted(getattr(reply, "value", 0) for reply in chat.messages[-2:]) == [0, 2]
    assert not chat.busy


def test_retry_in_the_widget_asks_without_the_type_while_python_waits_for_another(make_chat, agents):
    chat, checked = make_chat(bot("Ann"), bot("Bob")), []

    def retry_the_other(number):
        checked.append(number)
        if len(checked) == 2:
            done = until(lambda: next((m for m in chat.messages[1:] if not m.streaming), None))
            do(chat, "retry", message=done.id)
            until(lambda: len(agents.prompts()) == 3)
        return number

    chat.ask_all(answers("1"), returns=Annotated[int, AfterValidator(retry_the_other)])
    assert "answer-format" not in agents.prompts()[2]


def test_a_turn_that_is_cut_short_raises_and_is_not_sent_back(make_chat, agents):
    chat = make_chat(bot())
    for reason, words in [("refusal", "it refused"), ("max_tokens", "ran out of tokens")]:
        with pytest.raises(AgentError, match=f"(?s){words}.*It said:\n12"):
            chat.ask(answers([{"say": "12"}, {"result": {"stopReason": reason}}]), returns=int)

    def stop(_):
        chat.stop()
        raise ValueError("too late")

    with pytest.raises(AgentError, match="gave no int: it was stopped"):
        chat.ask(answers("1", "1"), returns=Annotated[int, AfterValidator(stop)])
    assert (chat.messages[-1].stop_reason, notices(chat.messages[-1])) == ("cancelled", [])
    assert (len(agents.prompts()), len(agents.started())) == (3, 1)

    async def stop_the_retry():
        asking = asyncio.ensure_future(chat.ask_async(answers("no", [{"gate": "never"}]), returns=int))
        await asyncio.to_thread(until, lambda: len(agents.prompts()) == 5)
        await asyncio.to_thread(chat.stop)
        await asking

    with pytest.raises(AgentError, match="was stopped"):
        asyncio.run(stop_the_retry())
    with pytest.raises(TimeoutError):
        chat.ask(answers("no", [{"gate": "never"}]), timeout=0.5, returns=int)
    assert not chat.busy


def test_the_budget_holds_across_retries_and_an_answer_that_passes_it_is_kept(make_chat, agents):
    chat, whole = make_chat(bot(), budget=0.05), {"result": {"stopReason": "end_turn"}}
    with pytest.raises(AgentError, match=r"(?s)reached the chat's budget.*It said:\nnor this"):
        chat.ask(answers("not this", [{"say": "nor this"}, whole], "3"), returns=int)
    assert (len(agents.prompts()), chat.cost) == (2, 0.06)
    chat.budget = 0.07
    assert chat.ask(answers([{"say": "3"}, whole]), returns=int).value == 3
