"""Each agent with no credentials. No test here talks to a maker's sign-in service."""

import asyncio
import re

import pytest

from notebook_chat import AgentError
from notebook_chat.agents import installs
from notebook_chat.agents.catalog import CATALOG
from notebook_chat.agents.setup import handshake
from tests.agents.fakes import cli
from tests.agents.real.setups import KEY
from tests.agents.watching import command, offer, progress, settle, shown


@pytest.fixture
def chat(name, connect, make_chat):
    connect(signed_in=False)
    chat = make_chat(name)
    with pytest.raises(AgentError, match=f"notebook-chat login {name}"):
        chat.ask("Are you there?")
    return chat


def needs(chat):
    return command(chat, "describe_setup", persona=chat.active)


def test_without_credentials_nothing_is_sent_and_a_typed_key_sends_the_waiting_message(
    chat, model, name, home, workspace
):
    assert (shown(chat).failure.kind, offer(chat, chat.active), model.requests) == ("sign_in", "needs_sign_in", [])
    methods = needs(chat).methods
    assert {method.takes_key for method in methods} == {True, False}
    if name == "copilot":  # only GitHub can check its token
        return
    key = next(method for method in methods if method.takes_key)
    command(chat, "sign_in", persona=chat.active, method=key.id, key=f" {KEY}\n")
    settle(chat)
    if name == "opencode":  # whose default stays the hosted model
        assert (needs(chat).problem, model.requests) == ("", [])
        command(chat, "choose_model", persona="OpenCode", model=needs(chat).other_models[0].value)
        settle(chat)
    assert (needs(chat).problem, chat.messages[-1].text, offer(chat, chat.active)) == ("", "OK.", "ready")
    assert "Are you there?" in model.requests[-1].text
    assert KEY in model.requests[-1].headers
    assert shown(chat).account
    chat.close()
    files = [file for folder in (home, workspace) for file in folder.rglob("*") if file.is_file()]
    holding = [file.name for file in files if KEY.encode() in file.read_bytes()]
    assert holding == (["auth.json"] if name == "codex" else [])
    assert ("auth.json" in key.description) == (name == "codex")


@pytest.mark.only("claude", "gemini")
def test_a_login_shows_its_link_and_waits_for_the_code(chat):
    command(chat, "sign_in", persona=chat.active, method=needs(chat).methods[0].id, key="")
    login = progress(chat, lambda login: login.link and "code" in login.text.splitlines()[-1])
    assert login.takes_input
    assert re.fullmatch(r"https://\S+(authorize|auth)\?\S{40,}", login.link)
    command(chat, "cancel_setup", persona=chat.active)
    assert (needs(chat).problem, shown(chat).failure.kind) == ("", "sign_in")


@pytest.mark.only("opencode", "goose")
def test_a_login_s_menu_can_be_moved_through(chat):
    def chosen(login):
        return login.text.rpartition("●")[2].partition("\n")[0] if login.has_menu and "○" in login.text else None

    command(chat, "sign_in", persona=chat.active, method=needs(chat).methods[0].id, key="")
    first = chosen(progress(chat, chosen))
    command(chat, "answer_sign_in", persona=chat.active, text="", key="down")
    progress(chat, lambda login: chosen(login) not in (None, first))


@pytest.mark.only("vibe")
def test_vibe_hands_over_its_link_and_finishes_by_itself(chat, model):
    status = {"status": "pending"}
    attempt = {"process_id": "p1", "sign_in_url": f"{model.url}/approve", "poll_url": f"{model.url}/api/poll"}
    model.pages["/api/vibe/sign-in"] = lambda: attempt | {"expires_at": "2999-01-01T00:00:00Z"}
    model.pages["/api/poll"] = lambda: status
    model.pages["/api/vibe/sign-in/p1/exchange"] = lambda: {"api_key": KEY}
    command(chat, "sign_in", persona="Vibe", method=needs(chat).methods[0].id, key="")
    assert progress(chat, lambda login: login.link).link == f"{model.url}/approve"
    status.update(status="completed", exchange_token="token")
    settle(chat)
    assert (needs(chat).problem, chat.messages[-1].text) == ("", "OK.")


@pytest.mark.only("codex")
def test_codex_offers_a_device_code_where_there_is_no_browser(chat):
    assert [method.id for method in needs(chat).methods] == ["chat-gpt-device-code", "OPENAI_API_KEY"]


@pytest.mark.only("opencode")
def test_the_hosted_model_is_used_only_once_it_is_chosen(chat, model):
    hosted = needs(chat).hosted_model
    assert hosted in chat.messages[-1].failure.message
    assert model.requests == []
    command(chat, "choose_model", persona="OpenCode", model=hosted)
    settle(chat)
    assert (chat.messages[-1].text, f"opencode/{model.requests[0].model}") == ("OK.", hosted)


def test_the_command_line_tells_signed_out_from_signed_in(name, connect, model):
    for signed_in in (False, True):
        connect(signed_in)
        done = cli("login", name)
        assert (done.returncode, "is signed in" in done.stdout) == (int(not signed_in), signed_in), done.stderr
        assert "  1. " in done.stdout
    assert model.requests == []


def test_the_handshake_that_ends_an_install_needs_no_sign_in_and_leaves_nothing(name, home, workspace):
    before = [*home.iterdir(), *workspace.iterdir()]
    asyncio.run(handshake.prove(CATALOG[name], installs.installed(name)))
    assert [*home.iterdir(), *workspace.iterdir()] == before
