"""Looks at what a vendor makes of a folder and of the kernel's variables, with no agent running."""

import json
import os

from notebook_chat.agents import trust
from notebook_chat.agents.catalog import CATALOG
from notebook_chat.agents.process import environment
from notebook_chat.agents.vendors.base import Start

ODD_VALUES = (None, True, 7, "text", [], [None, 7, ["text"], {"name": 7}], {"a": None, "b": [7], "c": {"d": {"e": 7}}})


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def examine(name, cwd, **env):
    return trust.examine(CATALOG[name], str(cwd), dict(os.environ) | env)


def shown(name, cwd, **env):
    """{file: [(kind, detail)]}"""
    found = examine(name, cwd, **env)
    return {found.name_of(file): [(effect.kind, effect.detail) for effect in file.effects] for file in found.files}


def prepared(name, cwd, *, trusted, **env):
    start = Start(cwd, dict(os.environ) | env, [], trusted, frozenset(), for_login=False)
    CATALOG[name].prepare(start)
    return start


def passed(name, monkeypatch, *variables, **given):
    """Which of the kernel's `variables` the agent gets."""
    for variable in variables:
        monkeypatch.setenv(variable, "set")
    own = environment.divide(CATALOG[name], (), given).own
    return [variable for variable in variables if variable in own]
