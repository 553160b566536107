"""Steps for the scripted agent: what a reply can hold."""

from tests.support.scripted import update

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def tool(call_id, title, *content, **fields):
    return update("tool_call", toolCallId=call_id, title=title, content=content, **{"status": "completed", **fields})


def printed(text):
    return {"type": "content", "content": {"type": "text", "text": text}}


def diff(path, old, new):
    return {"type": "diff", "path": path, "oldText": old, "newText": new}


def permission(call_id, **names):
    """Asks about a tool call. Each keyword is a kind of choice, with its name."""
    options = [{"optionId": kind, "kind": kind, "name": name} for kind, name in names.items()]
    params = {"toolCall": {"toolCallId": call_id}, "options": options}
    return {"request": "session/request_permission", "params": params}


def question(message, required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": required}
    return {"request": "elicitation/create", "params": {"mode": "form", "message": message, "requestedSchema": schema}}


def subagent(call_id, title, **fields):
    """As Claude announces one."""
    return tool(call_id, title, kind="think", _meta={"claudeCode": {"toolName": "Agent"}}, **fields)


def step_of(parent, step, **meta):
    known = step["update"].get("_meta", {})
    claude = known.get("claudeCode", {}) | {"parentToolUseId": parent, **meta}
    return {"update": step["update"] | {"_meta": known | {"claudeCode": claude}}}


def command(call_id, line, status="in_progress"):
    return tool(call_id, line, kind="execute", status=status, rawInput={"command": line})


def prints(call_id, text, exit_code=None):
    meta, fields = {"terminal_output_delta": {"data": text}}, {}
    if exit_code is not None:
        meta["terminal_exit"], fields = {"exit_code": exit_code}, {"status": "failed" if exit_code else "completed"}
    return update("tool_call_update", toolCallId=call_id, _meta=meta, **fields)


def sign_in_link(url):
    params = {"mode": "url", "message": "Authenticate with MCP server docs", "url": url, "elicitationId": "e"}
    return {"request": "elicitation/create", "params": params}
