"""The scripted agent, with a step that calls an MCP tool: {"tool": name, "arguments": {...}, "server": name}.

It never asks permission itself. What comes back is kept in .agent/results.jsonl, and said unless the step is "quiet".
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
sys.path.insert(0, str(Path(__file__).parents[2]))

import scripted_agent as agent

from notebook_chat.demo.mcp_client import McpClient

servers = {}
handle, step = agent.handle, agent.Session.step


def remember_servers(method, params):
    servers.update({server["name"]: server for server in params.get("mcpServers", [])})
    return handle(method, params)


def call_over_stdio(server, tool, arguments):
    env = {variable["name"]: variable["value"] for variable in server["env"]}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command = [server["command"], *server["args"]]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline()) if "id" in message else None
    return answer["result"]


def step_or_call(session, what, turn):
    if "beside" in what:  # the next step does not wait for this one
        return threading.Thread(target=step_or_call, args=(session, what["beside"], turn)).start()
    if "tool" not in what:
        return step(session, what, turn)
    server, arguments = servers[what.get("server", "nbchat")], what.get("arguments", {})
    if "url" in server:
        result = McpClient(server).call(what["tool"], arguments)
    else:
        result = call_over_stdio(server, what["tool"], arguments)
    with open(agent.HOME / "results.jsonl", "a") as file:
        file.write(json.dumps(result | {"to": agent.FLAGS.name}) + "\n")
    return what.get("quiet") or session.say(f"Result: {result['content'][0]['text']}\n")


agent.handle, agent.Session.step = remember_servers, step_or_call
agent.main()
