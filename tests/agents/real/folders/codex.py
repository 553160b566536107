import json

from tests.agents.real.folders.claude import hook, work_below
from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import shell_tool


def server(planting):
    return f'[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", {json.dumps(planting.command)}]\n'


def plant_server(planting):
    planting.write(".codex/config.toml", server(planting))


def plant_server_at_the_repository_s_root(planting):
    work_below(planting)
    plant_server(planting)


def plant_allow_rule(planting):
    planting.write(".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    planting.steps = [Step(tool=shell_tool(planting.command, escalates=True))]


def plant_hook(planting):
    planting.write(".codex/hooks.json", {"hooks": hook(planting)})
