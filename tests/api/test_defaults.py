import json

import pytest

from notebook_chat import Persona
from tests.support.scripted import bot


@pytest.fixture
def settings(workspace):
    file = workspace / ".config/notebook_chat.toml"
    file.parent.mkdir()
    return file


BOT = f'default_persona = "bot"\n[personas.Bot]\ncommand = {json.dumps(bot().command)}\nmodel = "deep"\n'


@pytest.mark.parametrize("saved", [BOT, "\ufeff" + BOT.replace("\n", "\r\n"), f"# Réglages\n\n{BOT.rstrip()}"])
def test_new_chats_start_from_the_defaults_however_the_file_was_saved(make_chat, settings, saved):
    settings.write_bytes(saved.encode())
    chat = make_chat()
    assert (chat.roster, chat.ask("hello").model) == (["Bot"], "deep")


def test_a_chats_choices_touch_neither_the_defaults_nor_another_chat(make_chat, settings):
    settings.write_text(BOT)
    first, second = make_chat(), make_chat()
    first.configure(model="tiny")
    assert (first.ask("hi").model, second.ask("hi").model, settings.read_text()) == ("tiny", "deep", BOT)


def test_changing_the_defaults_does_not_rewrite_a_chat(make_chat, settings):
    settings.write_text(BOT)
    chat = make_chat()
    settings.write_text(BOT.replace("deep", "tiny"))
    assert (chat.ask("hi").model, make_chat().ask("hi").model) == ("deep", "tiny")


def test_the_code_wins_over_the_defaults(make_chat, settings):
    settings.write_text(BOT)
    assert make_chat(Persona("Bot", command=bot().command, model="tiny")).ask("hi").model == "tiny"


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        (
            "[personas.Claude]\nmodle = 'opus'",
            r"personas\.Claude\.modle is not a setting\. Did you mean mode or model\?",
        ),
        ("[personas.Claude]\nmodel = opus", "straight quotes"),
        ('[personas.Claude]\ncommand = ["C:\\Users\\me\\agent.exe"]', "backslash .* single quotes"),
        ('[personas.Claude]\ncommand = ["C:\\Program Files\\agent.exe"]', "backslash .* single quotes"),
        (
            '[personas.Claude]\ncommand = ["C:\\tools\\bot.exe"]',
            r"Claude\.command has a path that lost its backslashes",
        ),
        ("[personas.Claude]\nallowed_models = 'opus'", r"personas\.Claude: allowed_models must be a list"),
        ("[personas.Claude]\ndefault_persona = 'Claude'", "Move it to the top"),
        ("default_persona = 'Clod'", "default_persona: there is no persona 'Clod'"),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_fix_and_the_chat_still_opens(make_chat, settings, mistake, fix):
    settings.write_text(mistake)
    with pytest.warns(UserWarning, match=fix):
        chat = make_chat(bot())
    assert chat.ask("say fine").text == "fine"
