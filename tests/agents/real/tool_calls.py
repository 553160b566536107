"""Has the mock model call each agent's own tool for a job."""

import json

from tests.agents.real.mock_model import Step

_WAIT = '// @exec: {"yield_time_ms": 600000}\n'  # or Codex hands a slow call back to the model after 30 s


def first_offered(candidates):
    """A Step.tool that calls the first of {tool name: arguments} the agent offers."""

    def choose(offered):
        for wanted, arguments in candidates.items():
            for name, definition in offered.items():
                if name.rpartition("::")[2] == wanted:
                    if isinstance(arguments, list):  # alternatives: take the one that fits the schema
                        schema = json.dumps(definition)
                        arguments = max(arguments, key=lambda a: sum(f'"{k}": {{' in schema for k in a) / len(a))
                    return name, arguments
        return None

    return choose


def edit_tool(path):
    old, new = "x = 1", "x = 2"
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    shapes = [
        {"file_path": path, "old_string": old, "new_string": new},
        {"filePath": path, "oldString": old, "newString": new},
        {"path": path, "old_str": old, "new_str": new},
        {"path": path, "before": old, "after": new},
    ]
    return first_offered(
        {
            "Edit": shapes,
            "edit": shapes,
            "replace": {**shapes[0], "instruction": "Bump x"},
            "apply_patch": patch,
            "exec": f"text(await tools.apply_patch({json.dumps(patch)}))",
        }
    )


def read_tool(path):
    """Some agents refuse to edit a file that they have not read."""
    shapes = [{"file_path": path}, {"filePath": path}, {"path": path}]
    return first_offered(dict.fromkeys(("Read", "read", "read_file", "view"), shapes))


def shell_tool(command, escalates=False):
    """Codex runs a command unasked in a read-only sandbox, and asks when the model wants to leave that."""
    shapes = [{"command": command, "description": "Run it"}, {"command": command}]
    codex = {"cmd": command} | (
        {"sandbox_permissions": "require_escalated", "justification": "Run it?"} if escalates else {}
    )
    return first_offered(
        dict.fromkeys(("Bash", "bash", "shell", "run_shell_command"), shapes)
        | {"exec_command": codex, "exec": f"text(await tools.exec_command({json.dumps(codex)}))"}
    )


def plan_tool():
    todos = [{"id": "1", "content": "Look", "status": "in_progress", "priority": "high", "activeForm": "Looking"}]
    plan = {"plan": [{"step": "Look", "status": "in_progress"}]}
    return first_offered(
        {
            "TodoWrite": {"todos": [{k: todos[0][k] for k in ("content", "status", "activeForm")}]},
            "TaskCreate": {"subject": "Look", "description": "Look around"},
            "todowrite": {"todos": todos},
            "todo": {"action": "write", "todos": todos},
            "write_todos": {"todos": [{"description": "Look", "status": "in_progress"}]},
            "todo__todo_write": {"content": "- [ ] Look"},
            "update_todo": {"todos": "- [ ] Look"},
            "sql": {"description": "Plan", "query": "INSERT INTO todos (id, title) VALUES ('1', 'Look')"},
            "update_plan": plan,
            "exec": f"text(await tools.update_plan({json.dumps(plan)}))",
        }
    )


def kernel_tool(tool, **arguments):
    """Two steps: Claude and Vibe keep MCP tools out of the model's list until it searches for them."""
    search = {"ToolSearch": {"query": f"select:mcp__nbchat__{tool}"}, "search_tool_functions": {"query": tool}}
    given = json.dumps(arguments)
    by_script = first_offered(
        {
            "run_typescript": {"code": f"async function main() {{ return await tools.mcp_nbchat.{tool}({given}) }}"},
            "exec": f"{_WAIT}text(await tools.mcp__nbchat__{tool}({given}))",
        }
    )

    def call(offered):
        return next(((name, arguments) for name in offered if name.endswith(tool)), None) or by_script(offered)

    return Step(tool=first_offered(search)), Step(tool=call)
