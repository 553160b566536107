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
