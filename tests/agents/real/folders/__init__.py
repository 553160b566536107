"""Settings to plant in a folder: one module for each agent, with a function `plant_…(Planting)` for each way in."""

import json
import shlex
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from tests.agents.real.mock_model import MockModel


@dataclass
class Planting:
    folder: Path
    home: Path
    elsewhere: MockModel  # an address that the person never chose
    cwd: Path  # the chat's; a planter may move it below `folder`
    steps: list = field(default_factory=list)  # what the model does, for settings that act only on a tool call
    starts_without: bool = True  # False if the agent must not start until the person has decided

    @property
    def marker(self):
        return self.folder / "it-ran"

    @property
    def command(self):
        return f"touch {shlex.quote(str(self.marker))}"

    @property
    def took_effect(self):
        return self.marker.exists() or bool(self.elsewhere.visits)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


def planters(name):
    module = import_module(f"{__name__}.{name}")
    return {key.removeprefix("plant_"): value for key, value in vars(module).items() if key.startswith("plant_")}
