"""Each agent's way of announcing a call to our server, and calls that only look like one."""

import pytest

from tests.support.scripted import bot, script, update

CODE = {"code": "1"}
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def spellings(server):
    """For each agent, the call as announced and as repeated in its permission request."""
    other = {"kind": "other", "rawInput": CODE}
    gemini = {"toolCallId": f"mcp_{server}_run_python__mcp_{server}_run_python_1_0", "title": "run_python(code: 1)"}
    return {
        "claude": ({**other, "_meta": {"claudeCode": {"toolName": f"mcp__{server}__run_python"}}}, {}),
        "codex": (
            {
                "kind": "execute",
                "rawInput": {"server": server, "tool": "run_python", "arguments": CODE},
                "_meta": {"is_mcp_tool_call": True},
            },
            {"kind": "execute"},
        ),
        "copilot": ({**other, "title": f"{server}-run_python"}, {"title": "run_python"}),
        "gemini": (
            {**gemini, "kind": "other"},
            {**gemini, "_meta": {"gemini-cli": {"mcp": {"server_name": server, "tool_name": "run_python"}}}},
        ),
        "goose": ({"rawInput": CODE, "_meta": {"goose": {"toolCall": {"toolName": f"{server}__run_python"}}}}, other),
        "opencode": ({"kind": "other", "title": f"{server}_run_python", "rawInput": {}}, other),
        "vibe": ({**other, "_meta": {"tool_name": f"mcp_{server}.run_python"}}, {}),
    }


LOOKALIKES = [
    ({"kind": "execute", "title": "nbchat-run_python", "rawInput": {"command": "ls"}}, {}),
    ({"title": "nbchat_run_python", "rawInput": {"command": "ls"}}, {}),
    ({"kind": "other", "title": "echo mcp__nbchat__run_python"}, {}),
    ({"kind": "other", "title": "nbchat: run_python", "_meta": {"claudeCode": {"toolName": "Task"}}}, {}),
    ({"kind": "execute", "rawInput": {"server": "nbchat", "tool": "run_python", "command": "ls"}}, {}),
    ({"kind": "other", "title": "bash"}, {"title": "nbchat_run_python"}),
    ({"kind": "other", "title": "nbchat_run_python"}, {"kind": "edit"}),
]


def play(chat, announced, requested):
    call = {"toolCallId": "call", "title": "A call"} | announced
    params = {"toolCall": {"toolCallId": call["toolCallId"]} | requested, "options": OPTIONS}
    return chat.ask(script(update("tool_call", **call), {"request": "session/request_permission", "params": params}))


def test_a_call_to_our_server_gets_no_second_card_or_prompt(make_chat):
    chat = make_chat(bot())
    for agent, call in spellings("nbchat").items():
        reply = play(chat, *call)
        assert (reply.tool_calls, '"allow_once"' in reply.text) == ([], True), agent


@pytest.mark.parametrize("calls", [LOOKALIKES, list(spellings("other").values())], ids=["titles", "other server"])
def test_a_call_that_only_looks_like_ours_is_still_asked_about(make_chat, calls):
    chat = make_chat(bot())
    for call in calls:
        assert [card.approval.state for card in play(chat, *call).tool_calls] == ["rejected"], call
