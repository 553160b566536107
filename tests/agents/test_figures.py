"""Each agent's way of reporting, played by the scripted agent. Kiro's is taken from its documentation."""

import pytest
from genai_prices import Usage, calc_price

from notebook_chat import AgentError, Persona
from notebook_chat.agents.acp.model_names import readable
from tests.agents.fakes import CODE, SHELL_AGENT, program
from tests.agents.watching import command, progress, settle, shown, state
from tests.support.scripted import bot, script, until, update

TIERED = "gpt-6.3-astra"  # a long context costs more
TOOL = update("tool_call", toolCallId="1", title="Look", status="completed")


def turn(total, *steps):
    usage = {"totalTokens": total, "inputTokens": total - 10, "outputTokens": 10}
    return script({"say": "Done."}, *steps, {"result": {"usage": usage}})


@pytest.mark.parametrize(
    ("agent", "reported", "expected"),
    [
        ("claude", [100, 300, 50], [(100, False), (300, False), (50, False)]),
        ("goose", [100, 200, 50], [(100, False), (200, True), (50, False)]),
        ("copilot", [100, 400, 450], [(100, False), (300, False), (450, False)]),
        ("vibe", [100, 400, 450], [(100, False), (300, False), (50, False)]),
    ],
)
def test_each_meaning_of_usage_becomes_the_turn_s_tokens(home, make_chat, agent, reported, expected):
    persona = bot(agent=agent, mode="ask")
    chat = make_chat(persona)
    replies = [chat.ask(turn(reported[0])), chat.ask(turn(reported[1], TOOL))]
    chat.remove(persona)
    replies.append(chat.ask(turn(reported[2]), to=persona))
    assert [(reply.tokens, reply.tokens_at_least) for reply in replies] == expected


@pytest.mark.parametrize(
    ("model", "listed", "name"),
    [
        ("claude-opus-4-5-20251101", "", "Claude Opus 4.5"),
        ("claude-sonnet-5[1m]", "", "Claude Sonnet 5"),
        ("gpt-6.2-sol", "6.2 Sol", "GPT-6.2 Sol"),
        ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview", "Gemini 3.1 Pro Preview"),
        ("anthropic/claude-haiku-5-5", "Anthropic/Claude Haiku 5.5", "Claude Haiku 5.5"),
        ("qwen3:8b", "", "qwen3:8b"),
    ],
)
def test_footers_name_models_readably(model, listed, name):
    assert readable(model, listed) == name


@pytest.fixture
def kiro(home):
    program(home / "bin/kiro-cli", SHELL_AGENT)
    return Persona("Kiro", env={"REFUSES_AT": "start", "BOT_FLAGS": "--older --no-cost"})


def test_kiro_s_options_commands_context_and_credits_in_both_engines(home, make_chat, kiro, agents):
    (home / "signed-in").touch()
    chat, no_tokens = make_chat(kiro), {"result": {"usage": None}}
    chat.configure(model="deep")
    metered = {"contextUsagePercentage": 12.5, "meteringUsage": [{"value": 0.25, "unit": "credit"}] * 2}
    commands = {"notify": "_kiro.dev/commands/available", "params": {"commands": [{"name": "/usage"}]}}
    chat.post(script(commands, {"notify": "_kiro.dev/metadata", "params": metered}, {"gate": "go"}, no_tokens))
    assert until(lambda: shown(chat).context).fraction == 0.125
    assert [entry.name for entry in state(chat).controls["Kiro"].commands] == ["usage"]
    agents.open_gate("go")
    settle(chat)
    reply = chat.messages[-1]
    assert (reply.model, reply.tokens, reply.cost, reply.charge.amount, reply.charge.unit) == (
        "deep",
        None,
        None,
        0.5,
        "credits",
    )

    context = {"kind": "context_usage", "contextUsage": {"usagePercentage": 70}}
    completion = {"kind": "turn_completion", "promptTurnSummaries": [{"usage": 1.5, "unit": "credit"}]}
    chat.post(
        script(*(update("session_info_update", _meta={"kiro": m}) for m in (completion, context)), {"gate": "no"})
    )
    until(lambda: shown(chat).context.fraction == 0.7)
    assert [charge.amount for row in state(chat).spending.rows for charge in row.charges] == [2.0]


def test_kiro_exiting_while_signed_out_leads_to_its_login(make_chat, kiro):
    chat = make_chat(kiro)
    with pytest.raises(AgentError, match="notebook-chat login kiro"):
        chat.ask("say hello")
    command(chat, "sign_in", persona="Kiro", method="kiro-login", key="")
    progress(chat, lambda login: "Paste" in login.text)
    command(chat, "answer_sign_in", persona="Kiro", text=CODE, key="enter")
    settle(chat)
    assert chat.messages[-1].text == "hello"


def test_a_turn_that_reports_nothing_does_not_swell_the_next_one_s_tokens(home, make_chat):
    chat = make_chat(bot(agent="vibe", mode="ask"))
    prompts = [turn(100), script(TOOL, {"result": {"usage": None}}), turn(900), turn(950)]
    assert [chat.ask(prompt).tokens for prompt in prompts] == [100, None, None, 50]


def one_call(tokens):
    return float(calc_price(Usage(input_tokens=tokens), TIERED).total_price)


def priced_as(chat, model):
    option = {"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": model}
    chat.ask(script(update("config_option_update", configOptions=[{**option, "options": []}])))
    return chat


def test_each_model_call_is_priced_at_its_own_tier(home, make_chat):
    chat = priced_as(make_chat(bot("Bot", "--no-cost", agent="codex", mode="ask")), TIERED)

    def cost(*sizes):
        calls = [step for size in sizes for step in (TOOL, update("usage_update", used=size, size=10**6))]
        usage = {"totalTokens": sum(sizes), "inputTokens": sum(sizes), "outputTokens": 0}
        return chat.ask(script(*calls, {"used": sizes[-1]}, {"result": {"usage": usage}})).cost

    assert one_call(400_000) > 11 * one_call(40_000)
    assert cost(*[40_000] * 10) == pytest.approx(10 * one_call(40_000))
    assert cost(100_000, 300_000) == pytest.approx(one_call(100_000) + one_call(300_000))


def test_a_cost_whose_tier_cannot_be_known_is_a_lower_bound(make_chat):
    chat = priced_as(make_chat(bot("Bot", "--no-cost")), TIERED)
    usage = {"totalTokens": 900_000, "inputTokens": 900_000, "outputTokens": 0}
    large = update("usage_update", used=300_000, size=10**6)
    reply = chat.ask(script(TOOL, large, {"result": {"usage": usage}}))
    assert (reply.cost, reply.cost_basis) == (pytest.approx(900 * one_call(1000)), "at_least")


def test_a_budget_stops_an_agent_whose_cost_is_only_estimated_in_the_middle_of_its_turn(home, make_chat):
    chat = priced_as(make_chat(bot("Bot", "--no-cost", agent="codex", mode="ask"), budget=0.1), TIERED)
    call = update("usage_update", used=150_000, size=10**6)
    reply = chat.ask(script(TOOL, call, {"gate": "never"}, {"result": {"usage": None}}))
    assert (reply.stop_reason, reply.cost_basis, reply.cost > 0.1) == ("budget", "estimated", True)


def attempts(*each):
    """A typed answer that fits only at the last of these, each a list of steps."""
    steps = [[{"say": "Not yet." if n < len(each) else "1"}, *attempt] for n, attempt in enumerate(each, 1)]
    return script({"retries": steps[1:]}, *steps[0])


def used(total):
    return {"result": {"usage": {"totalTokens": total, "inputTokens": total - 10, "outputTokens": 10}}}


@pytest.mark.parametrize(
    ("agent", "reported", "at_least"),
    [
        ("claude", [100, 300, 50], False),
        ("goose", [100, 300, 50], True),
        ("copilot", [100, 400, 450], False),
        ("vibe", [100, 400, 450], False),
    ],
)
def test_a_typed_answer_s_figures_include_its_retries(home, make_chat, agent, reported, at_least):
    chat = make_chat(bot(agent=agent, mode="ask"))
    reply = chat.ask(attempts([TOOL, used(reported[0])], [used(reported[1])]), returns=int)
    assert (reply.tokens, reply.tokens_at_least, reply.cost, reply.cost_basis) == (400, at_least, 0.06, "reported")
    assert reply.token_split.input + reply.token_split.output == 400
    assert chat.ask(turn(reported[2])).tokens == 50


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_each_attempt_is_estimated_by_itself_and_the_budget_sees_it_before_the_next(home, make_chat, agents, agent):
    chat = priced_as(make_chat(bot("Bot", "--no-cost", agent=agent, mode="ask")), TIERED)
    usage = {"totalTokens": 150_000, "inputTokens": 150_000, "outputTokens": 0}
    call, unknown = [{"used": 150_000}, {"result": {"usage": usage}}], [{"used": 0}, {"result": {"usage": None}}]
    reply = chat.ask(attempts(call, call), returns=int)
    assert (reply.tokens, reply.cost_basis) == (300_000, "estimated")
    assert reply.cost == pytest.approx(2 * one_call(150_000))
    for each in ([call, unknown], [unknown, call]):
        reply = chat.ask(attempts(*each), returns=int)
        assert (reply.tokens, reply.tokens_at_least, reply.cost_basis) == (150_000, True, "at_least")
    chat.budget, asked = chat.cost + one_call(150_000) / 2, len(agents.prompts())
    with pytest.raises(AgentError, match="budget"):
        chat.ask(attempts(call, call), returns=int)
    assert len(agents.prompts()) == asked + 1
