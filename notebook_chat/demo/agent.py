"""Answers the client's ACP requests."""

import threading
import uuid

from . import rpc, scenes
from .rpc import Json, RpcError
from .session import Cancelled, Session

_CAPABILITIES = {
    "mcpCapabilities": {"http": True},
    "promptCapabilities": {"image": True},
    "sessionCapabilities": {"resume": {}},
}

_sessions: dict[str, Session] = {}


def serve() -> None:
    for message in rpc.incoming():
        if message["method"] == "session/prompt":  # on a thread, so that a cancel can still be read
            if session := _sessions.get(message["params"].get("sessionId")):
                session.cancelled.clear()
            threading.Thread(target=_answer, args=(message,), daemon=True).start()
        else:
            _answer(message)


def _answer(message: Json) -> None:
    try:
        answer = {"result": _handle(message["method"], message.get("params") or {})}
    except Exception as error:
        answer = {"error": {"code": error.code if isinstance(error, RpcError) else -32603, "message": str(error)}}
    if "id" in message:
        rpc.send(id=message["id"], **answer)


def _handle(method: str, params: Json) -> Json:
    session = _sessions.get(params.get("sessionId", ""))
    match method:
        case "initialize":
            return {"protocolVersion": 1, "agentCapabilities": _CAPABILITIES, "authMethods": []}
        case "session/new" | "session/resume":
            return _open(params)
        case "session/set_config_option" if session:
            session.configure(params["configId"], params["value"])
            return {"configOptions": session.options()}
        case "session/cancel" if session:
            session.cancelled.set()
            return {}
        case "session/prompt" if session:
            return _prompt(session, params["prompt"])
    raise RpcError(-32601, f"The Demo does not handle {method}.")


def _open(params: Json) -> Json:
    """A script needs no memory, so any session can be resumed and nothing is written to disk."""
    session = Session(params.get("sessionId") or uuid.uuid4().hex, params.get("mcpServers", []))
    _sessions[session.id] = session
    session.update("available_commands_update", availableCommands=scenes.commands())
    if "sessionId" in params:
        session.report_usage()  # tells the client that the running cost starts again
    return {"sessionId": session.id, "configOptions": session.options()}


def _prompt(session: Session, blocks: list[Json]) -> Json:
    session.begin_turn(blocks)
    try:
        scenes.play(session)
    except Cancelled:
        return {"stopReason": "cancelled", "usage": session.end_turn()}
    return {"stopReason": "end_turn", "usage": session.end_turn()}
