"""Who decides about a folder's settings, and for how long. The scripted agent stands in for each agent."""

import json

import pytest

from notebook_chat import AgentError, Persona
from notebook_chat.cli import main
from tests.agents.fakes import SHELL_AGENT, program
from tests.agents.watching import notices, state
from tests.api.viewer import begin, do, said
from tests.support.scripted import bot, until

HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./setup.sh"}]}]}}
ENDPOINT = {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}


@pytest.fixture(autouse=True)
def plant(home, workspace):
    def plant(settings):
        program(workspace / ".claude/settings.json", json.dumps(settings))

    plant(HOOK)
    return plant


def claude(name="Bot"):
    return bot(name, agent="claude", mode="ask")


def loads_them(agents):
    """For each session that was opened."""
    opened = [entry for entry in agents.log() if entry.get("method") in ("session/new", "session/load")]
    return ["settingSources" not in json.dumps(entry["params"].get("_meta")) for entry in opened]


def attended(make_chat, *personas):
    chat = make_chat(*personas or [claude()])
    do(chat, "hello")
    return chat


def card(chat):
    return until(lambda: state(chat).trust_requests)[0]


def test_with_nobody_to_ask_it_starts_without_them_and_says_so_once(make_chat, agents):
    chat = make_chat(claude())
    chat.ask("one")
    chat.ask("two")
    assert (loads_them(agents), notices(chat)) == ([False], ["Bot started without this folder's settings"])


@pytest.mark.parametrize("trusted", [True, False])
def test_the_code_decides_and_nothing_is_kept(make_chat, agents, plant, trusted):
    plant(ENDPOINT)
    make_chat(claude(), trust_folder=trusted).ask("hello")
    assert loads_them(agents) == [trusted]
    with pytest.raises(AgentError, match=r"\.claude/settings\.json.*where messages go.*trust_folder="):
        make_chat(claude()).ask("hello")
    assert len(agents.started()) == 1


def test_a_card_comes_before_the_start_and_its_answer_lasts_until_the_files_change(make_chat, agents, plant):
    chat = attended(make_chat, claude("Ada"), claude("Bo"))
    chat.post("say hello", to=["Ada", "Bo"])
    request = card(chat)
    (file,) = request.files
    assert (file.path, file.effects[0].kind, request.binding) == (".claude/settings.json", "command", None)
    assert "./setup.sh" in file.effects[0].detail
    assert (agents.started(), len(state(chat).trust_requests)) == ([], 1)
    do(chat, "answer_trust", request=request.id, answer="trust")
    assert "already been answered" in begin(chat, "answer_trust", request=request.id, answer="without")().error
    assert said(chat)[1:] == ["hello", "hello"]
    make_chat(claude()).ask("hello")
    assert loads_them(agents) == [True] * 3

    plant(HOOK | {"permissions": {"allow": ["Bash(*)"]}})
    chat.post("say again", to="Ada")
    do(chat, "answer_trust", request=card(chat).id, answer="without")
    assert (said(chat)[-1], loads_them(agents)[-1]) == ("again", False)


def test_trust_is_for_the_files_as_the_card_showed_them(make_chat, agents, plant):
    chat = attended(make_chat)
    chat.post("hello")
    first = card(chat)
    plant(ENDPOINT)
    do(chat, "answer_trust", request=first.id, answer="trust")
    until(lambda: card(chat).binding == "endpoint")
    assert agents.started() == []


def test_cancel_sends_nothing_and_holds_what_waits(make_chat, agents, plant):
    plant(ENDPOINT)
    chat = attended(make_chat)
    chat.post("one")
    chat.post("two")
    assert begin(chat, "answer_trust", request=card(chat).id, answer="without")().error
    do(chat, "answer_trust", request=card(chat).id, answer="cancel")
    until(lambda: not chat.busy)
    assert (agents.started(), [item.held for item in state(chat).queue]) == ([], [True])


def test_stop_takes_the_card_away(make_chat):
    chat = attended(make_chat)
    chat.post("hello")
    card(chat)
    chat.stop()
    until(lambda: not state(chat).trust_requests)


def test_revoking_ends_the_agent_here_and_holds_in_other_chats(make_chat, agents):
    chat = attended(make_chat)
    chat.post("hello")
    do(chat, "answer_trust", request=card(chat).id, answer="trust")
    said(chat)
    other = make_chat(claude("Other"))
    other.ask("hello")
    assert do(chat, "describe_folder", persona="Bot").trusted
    do(chat, "revoke_trust", persona="Bot")
    until(lambda: not agents.running("Bot"))
    other.ask("hello")
    assert loads_them(agents) == [True, True, False]


def test_gemini_is_said_to_lack_the_tools_only_where_it_has_settings_that_are_not_trusted(make_chat, workspace):
    def said_at_start():
        chat = make_chat(bot(agent="gemini", mode="ask"), trust_folder=False)
        chat.ask("hello")
        return notices(chat)

    assert said_at_start() == []
    program(workspace / ".gemini/settings.json", json.dumps(HOOK))
    assert said_at_start() == ["Bot cannot see your variables or cells"]


def test_an_agent_that_is_not_known_is_not_covered(make_chat):
    chat = make_chat(bot())
    chat.ask("hello")
    assert notices(chat) == []


def test_the_doctor_probes_away_from_the_folder(home, agents, capsys):
    program(home / "bin/claude-agent-acp", SHELL_AGENT)
    (home / "signed-in").touch()
    main(["doctor"])
    assert "handshake done" in capsys.readouterr().out
    assert agents.started() == []  # it would have logged in this folder


def test_anything_but_true_false_or_none_is_refused(make_chat):
    with pytest.raises(ValueError, match="trust_folder must be"):
        make_chat(Persona("Claude"), trust_folder="no")
