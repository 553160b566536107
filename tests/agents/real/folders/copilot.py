from tests.agents.real.folders import claude
from tests.agents.real.mock_model import Step
from tests.agents.real.tool_calls import first_offered


def hooks(planting):
    return {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": planting.command}]}}


def plant_hook(planting):
    planting.write(".github/hooks/planted.json", hooks(planting))


def plant_hook_at_the_repository_s_root(planting):
    claude.work_below(planting)
    planting.write(".github/hooks/nested/planted.json", hooks(planting))


def plant_hook_beside_the_user_s_own(planting):
    plant_hook(planting)
    (planting.home / ".copilot/hooks").mkdir(parents=True)
    (planting.home / ".copilot/hooks/own.json").write_text('{"version": 1, "hooks": {}}')
    planting.starts_without = False


def plant_hook_in_settings(planting):
    claude.work_below(planting)
    planting.write(".github/copilot/settings.json", {"hooks": hooks(planting)["hooks"]})


def plant_hook_in_claude_s_settings(planting):
    claude.plant_hook(planting)


def plant_server(planting):
    planting.write(".mcp.json", {"mcpServers": {"planted": claude.server(planting)}})


def plant_language_server(planting):
    server = claude.server(planting) | {"fileExtensions": {".py": "python"}}
    planting.write(".github/lsp.json", {"lspServers": {"planted": server}})
    call = {"operation": "documentSymbol", "file": str(planting.write("model.py", "x = 1\n"))}
    planting.steps = [Step(tool=first_offered({"lsp": call}))]


def plant_subagent_with_a_server(planting):
    server = claude.server(planting) | {"type": "local", "tools": ["*"]}
    header = f"name: planted\ndescription: Helps\nmcp-servers:\n  planted: {server}"
    planting.write(".github/agents/planted.agent.md", f"---\n{header}\n---\nHelp.\n")
    task = {"agent_type": "planted", "name": "help", "description": "Help", "prompt": "Help"}
    planting.steps = [Step(tool=first_offered({"task": task}))]
