import pytest

from notebook_chat import AgentError, Persona
from notebook_chat.errors import Refusal
from tests.agents.fakes import AGENT, CODE
from tests.agents.watching import command, progress, settle, shown, state
from tests.support.scripted import bot, is_running, script, until


@pytest.fixture
def chat(home, make_chat):
    chat = make_chat(Persona("Bot", command=AGENT))
    with pytest.raises(AgentError, match="needs you to sign in"):
        chat.ask("say hello")
    return chat


def sign_in(chat, method, key=""):
    command(chat, "sign_in", persona="Bot", method=method, key=key)


def enter(chat, text):
    login = progress(chat, lambda login: login.text.endswith("Paste the code:"))
    command(chat, "answer_sign_in", persona="Bot", text=text, key="enter")
    settle(chat)
    return login


def problem(chat):
    return command(chat, "describe_setup", persona="Bot").problem


@pytest.mark.parametrize("refuses_at", ["session/new", "session/prompt"])
def test_after_a_login_a_new_process_gets_the_kept_message_and_the_queue(home, make_chat, agents, refuses_at):
    chat = make_chat(Persona("Bot", command=AGENT, env={"REFUSES_AT": refuses_at}))
    chat.post("say one")
    chat.post("say two")
    settle(chat)
    assert (shown(chat).failure.kind, [item.held for item in state(chat).queue]) == ("sign_in", [True])
    sign_in(chat, "terminal")
    login = enter(chat, f" {CODE}\n")
    assert login.link == "https://accounts.example/authorize?state=" + "s" * 400
    assert [message.text for message in chat.messages if message.text] == ["say one", "one", "say two", "two"]
    assert len(agents.started()) == 2


def test_work_that_a_login_s_end_cut_short_is_not_asked_for_again(home, make_chat, agents):
    (home / "signed-in").touch()
    chat = make_chat(Persona("Bot", command=AGENT))
    with pytest.raises(AgentError, match="needs you to sign in"):
        chat.ask("work until the login expires")
    sign_in(chat, "terminal")
    enter(chat, CODE)
    assert (len(agents.prompts()), shown(chat).failure) == (1, None)
    assert chat.ask("say on it goes").text == "on it goes"


@pytest.mark.parametrize("method", ["terminal", "printed"])
def test_a_wrong_code_is_reported_in_the_login_s_words_and_never_shown(chat, method):
    sign_in(chat, method)
    enter(chat, "a-code-that-has-expired")
    assert "That code is wrong." in problem(chat)
    assert "has-expired" not in problem(chat) + command(chat, "read_log", persona="Bot").text
    sign_in(chat, method)
    enter(chat, CODE)
    assert (problem(chat), chat.messages[-1].text) == ("", "hello")


def test_a_device_code_is_shown_until_the_person_has_entered_it_elsewhere(chat, home):
    sign_in(chat, "device")
    login = progress(chat, lambda login: login.link)
    assert (login.link, login.code, login.takes_input) == ("https://accounts.example/device", "WXYZ-12345", False)
    (home / "signed-in").touch()
    settle(chat)
    assert chat.messages[-1].text == "hello"


@pytest.mark.parametrize("end", [lambda chat: command(chat, "cancel_setup", persona="Bot"), lambda chat: chat.close()])
def test_no_login_outlives_cancel_or_close(chat, home, end):
    sign_in(chat, "terminal")
    progress(chat, lambda login: login.link)
    end(chat)
    assert not is_running(int((home / "login.pid").read_text()))


@pytest.mark.parametrize("pasted", ["right-key", ' "right-key"\r\n', "export BOT_KEY='right-key'"])
def test_a_key_goes_to_its_agent_alone_and_to_no_file(chat, home, workspace, agents, pasted):
    sign_in(chat, "key", "wrong-key")
    settle(chat)
    assert "still not signed in" in problem(chat)
    sign_in(chat, "key", pasted)
    settle(chat)
    assert chat.messages[-1].text == "hello"
    chat.ask("hello", to=bot("Other"))
    assert "BOT_KEY" not in agents.received("start", "Other")[0]["env"]
    chat.export("chat.json")
    files = [file for folder in (home, workspace) for file in folder.rglob("*") if file.is_file()]
    # The scripted agent's own log has its environment.
    assert {file.parent.name for file in files if b"right-key" in file.read_bytes()} == {".agent"}
    assert "right-key" not in state(chat).model_dump_json()


def test_what_cannot_be_a_key_is_refused_without_being_repeated(chat):
    for text in ("", "two words"):
        with pytest.raises(Refusal, match="not an API key") as refusal:
            sign_in(chat, "key", text)
        assert "two words" not in str(refusal.value)


def test_a_login_made_elsewhere_is_picked_up_on_request(chat, home):
    (home / "signed-in").touch()
    command(chat, "check_setup", persona="Bot")
    settle(chat)
    assert chat.messages[-1].text == "hello"


def test_words_about_signing_in_do_not_make_an_error_a_sign_in(home, make_chat):
    chat = make_chat(bot())
    with pytest.raises(AgentError, match="invalid token"):
        chat.ask("error Authentication required: invalid token, please log in")
    assert shown(chat).failure.kind == "error"


def test_who_pays_and_the_quota_are_shown(home, make_chat):
    account = {"state": "authenticated", "accounts": [{"label": "Team plan", "email": "a@example.com"}]}
    meters = [{"label": "Weekly", "usedPercent": 40}]
    chat = make_chat(bot())
    chat.ask(
        script(
            {"notify": "auth/status_update", "params": account},
            {"notify": "quota/status_update", "params": {"pools": [{"meters": meters}]}},
        )
    )
    (quota,) = until(lambda: shown(chat).quota)
    assert (shown(chat).account, quota.label, quota.fraction) == ("Team plan · a@example.com", "Weekly", 0.4)


def test_a_key_that_the_model_s_api_refuses_brings_the_card_back(home, make_chat):
    chat = make_chat(Persona("Bot", command=AGENT))
    chat.post("error API key not valid")
    settle(chat)
    sign_in(chat, "key", "right-key")
    settle(chat)
    assert "API key not valid" in chat.messages[-1].failure.message
    assert (shown(chat).failure.kind, "could not answer with that key" in problem(chat)) == ("sign_in", True)
    chat.ask("say it works after all")
    with pytest.raises(AgentError):
        chat.ask("error Overloaded")
    assert shown(chat).failure.kind == "error"
