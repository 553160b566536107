import pytest

from notebook_chat import AgentError, Persona
from tests.support.scripted import bot, script, until


@pytest.fixture
def chat(make_chat):
    return make_chat(bot("Ada"), bot("Bo"))


def test_a_mention_routes_and_stays_active(chat, agents):
    assert chat.ask("@bo say hi").author == "Bo"
    assert (chat.active, chat.ask("say again").author, agents.started("Ada")) == ("Bo", "Bo", [])


def test_to_routes_one_message_only(chat):
    assert (chat.ask("hi", to="BO").author, chat.active) == ("Bo", "Ada")
    chat.active = "bo"
    assert (chat.active, chat.ask("hi").author) == ("Bo", "Bo")


def test_several_personas_answer_at_the_same_time(chat, agents):
    chat.post("gate go", to=["Ada", "Bo"])
    until(lambda: [message.text for message in chat.messages[1:]] == ["Before "] * 2)
    agents.open_gate("go")
    assert [reply.author for reply in chat.ask_all("hello")] == ["Ada", "Bo"]
    assert chat.cost == pytest.approx(0.12)


def test_ask_does_not_drop_a_second_reply(chat):
    with pytest.raises(AgentError, match="ask_all"):
        chat.ask("@Ada @Bo hello")


def test_with_nobody_to_ask_the_error_says_how_to_add_one(make_chat):
    with pytest.raises(AgentError, match=r"chat\.add"):
        make_chat().ask("hello")


def test_a_persona_is_told_what_it_missed_once_and_by_whom(chat, agents):
    chat.ask("say The answer is 42")
    reply = chat.ask("@Bo check that")
    chat.ask("and again")
    first, second = agents.prompts("Bo")
    assert '<message from="Ada" role="agent">\nThe answer is 42' in first
    assert (reply.shared.count, reply.shared.text in first, second) == (2, True, "and again")


def test_what_is_shared_is_bounded(chat, agents):
    for _ in range(5):
        chat.ask("say " + "x" * 20_000)
    assert "left out" in chat.ask("@Bo hello").shared.text
    assert len(agents.prompts("Bo")[0]) < 30_000


def test_a_slash_command_is_sent_bare_and_the_catch_up_waits(chat, agents):
    chat.ask("say news")
    chat.ask("@Bo /compact")
    chat.ask("hello")
    assert agents.prompts("Bo")[0] == "/compact"
    assert "news" in agents.prompts("Bo")[1]


def test_a_mention_in_a_reply_starts_nothing(chat, agents):
    chat.ask(script({"say": "Over to @Bo"}), to="Ada")
    assert (chat.busy, agents.started("Bo")) == (False, [])


def test_instructions_are_given_once_per_session(make_chat, agents):
    chat = make_chat(bot(instructions="Be strict."))
    chat.ask("one")
    chat.ask("two")
    assert ["Be strict." in prompt for prompt in agents.prompts()] == [True, False]


def test_removing_ends_the_process_and_keeps_messages_and_cost(chat, agents):
    chat.ask("hello")
    chat.remove("ada")
    assert (chat.roster, chat.active, chat.cost, len(chat.messages), agents.running()) == (["Bo"], "Bo", 0.03, 2, [])
    assert chat.ask("@Ada back again").cost == 0.03


def test_removing_in_the_middle_of_a_turn_ends_it(chat, agents):
    chat.post("hang")
    until(agents.prompts)
    chat.remove("Ada")
    assert (chat.busy, chat.messages[-1].stop_reason, agents.running()) == (False, "cancelled", [])


@pytest.mark.parametrize(
    ("make", "fix"),
    [
        (lambda: Persona("Mine"), "give a command"),
        (lambda: Persona("Mine", command="agent --acp"), "list of texts"),
        (lambda: Persona("<b>", agent="claude"), "letters"),
        (lambda: Persona("Claude", model="opus", allowed_models=["haiku"]), "allowed_models"),
        (lambda: Persona("Claude", mcp_servers=[{"name": "docs"}]), '"url" or a "command"'),
        (lambda: Persona("Claude", mcp_servers=[{"name": "docs", "url": ""}]), '"url" or a "command"'),
    ],
)
def test_a_bad_definition_names_its_fix(make, fix):
    with pytest.raises(ValueError, match=fix):
        make()


def test_a_personas_repr_shows_no_secret():
    assert "hunter2" not in repr(Persona("Claude", env={"KEY": "hunter2"}))


def test_one_persona_too_many_is_refused_in_plain_words(make_chat, workspace):
    chat = make_chat(*(bot(f"Bot{number}") for number in range(100)))
    with pytest.raises(ValueError, match="holds up to 100 personas"):
        chat.add(bot("Extra"))
    assert (len(chat.roster), chat.export(workspace / "chat.json").exists()) == (100, True)
