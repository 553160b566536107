import pytest
from pydantic import BaseModel

from tests.agents.real.mock_model import Step


class City(BaseModel):
    name: str
    thousands: int


def test_a_typed_answer_is_sent_back_once_and_its_figures_are_both_attempts(chat, model, name):
    wrong = Step('Here:\n```json\n{"name": "Oslo", "thousands": "many"}\n```', fresh=10_000, cached=200, out=500)
    right = Step('```json\n{"name": "Oslo", "thousands": 700}\n```', fresh=20_000, cached=400, out=700)
    model.will(wrong, right)
    reply = chat.ask("Name a city", returns=City)
    assert (reply.value, reply.text) == (City(name="Oslo", thousands=700), right.text)
    first, second = model.requests
    assert "thousands" in first.text
    assert "thousands: Input should be a valid integer" in second.text
    assert (reply.tokens, reply.tokens_at_least, reply.token_split.output) == (31_800, False, 1200)

    model.will(wrong, right)
    plain = [chat.ask("Once"), chat.ask("Twice")]
    assert [each.tokens for each in plain] == [10_700, 21_100]
    assert reply.cost_basis == plain[0].cost_basis
    assert reply.cost == pytest.approx(plain[0].cost + plain[1].cost, rel=0.02)  # a title is billed to some turn
