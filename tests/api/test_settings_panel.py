import shlex
import tomllib

import pytest

from notebook_chat.folders import settings_file
from tests.api.viewer import do


def change_model(chat, name):
    """As the panel does: it sends back all that it was shown."""
    (shown,) = [row.defaults for row in do(chat, "read_settings").personas if row.defaults.name == name]
    do(chat, "save_persona", defaults=shown.model_dump() | {"model": "opus"})
    return tomllib.loads(settings_file().read_text())["personas"][name]


def test_a_command_keeps_its_quotes_and_backslashes(make_chat):
    chat, command = make_chat(), ["C:\\My tools\\agent", "-c", 'model="o3"', "it's"]
    do(chat, "save_persona", defaults={"name": "Mine", "command": shlex.join(command)})
    assert change_model(chat, "Mine")["command"] == command


def test_one_wrong_value_does_not_cost_a_persona_its_other_settings(make_chat):
    settings_file().parent.mkdir()
    settings_file().write_text("[personas.Claude]\neffort = 3\nallowed_models = ['opus']\ninstructions = 'Be brief.'")
    with pytest.warns(UserWarning, match="effort must be text"):
        chat = make_chat()
    with pytest.raises(ValueError, match="may not use"):
        chat.configure("claude", model="haiku")
    assert change_model(chat, "Claude") == {"allowed_models": ["opus"], "instructions": "Be brief.", "model": "opus"}
