"""Fits an agent's request to a local model, and words the server's refusals."""

import json
import re
from collections.abc import Collection

from .. import pick
from ..failures import AgentFailure
from ..pick import Json
from .servers import LocalModel, LocalServer

_CHARACTERS_PER_TOKEN = 5  # more than text has, so that an estimate errs low
# In place of the agent's system prompt, which is about its tools: a small model would pretend to call them.
_WITHOUT_TOOLS = (
    "You are a helpful assistant in a chat beside the user's Python code. Answer in Markdown. "
    "You cannot run anything, so offer code for the user to run where that helps."
)
_REFUSES_TOOLS = re.compile(r"does not support tools|tools param requires|tool choice requires")
_OVERFLOWS = re.compile(r"context[ _](size|length|window)|context overflows|n_ctx", re.I)
_LARGER_CONTEXT = {
    "Ollama": "Raise Context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH={}",
    "llama.cpp": "Start llama-server with --ctx-size {}",
    "LM Studio": "Load the model in LM Studio with a Context Length of {}",
    "": "Start the server with a context of {} tokens",
}


def fitted(request: Json, model: LocalModel, withheld_tools: Collection[str]) -> Json:
    """The agent's limit on the answer is a guess at a model that it does not know, so the server's own holds."""
    body = {key: value for key, value in request.items() if key not in ("max_tokens", "max_completion_tokens")}
    body["model"] = model.id
    tools = [tool for tool in pick.objects(body, "tools") if pick.text(tool, "function", "name") not in withheld_tools]
    if tools and model.tools is not False:
        return body | {"tools": tools}
    for key in ("tools", "tool_choice", "parallel_tool_calls"):
        body.pop(key, None)
    if tools:
        said = [message for message in pick.objects(body, "messages") if message.get("role") != "system"]
        body["messages"] = [{"role": "system", "content": _WITHOUT_TOOLS}, *said]
    return body


def least_tokens(request: Json) -> int:
    size = len(json.dumps(request.get("tools", ""), separators=(",", ":")))
    for message in pick.objects(request, "messages"):
        size += len(pick.text(message, "content"))
        size += sum(len(pick.text(part, "text")) for part in pick.objects(message, "content"))
    return size // _CHARACTERS_PER_TOKEN


def refuses_tools(answer: str) -> bool:
    return bool(_REFUSES_TOOLS.search(answer))


def refusal(server: LocalServer, model: LocalModel, request: Json, answer: str) -> AgentFailure:
    try:
        error = pick.dig(json.loads(answer), "error")
    except ValueError:
        error = None
    said = (pick.text(error) or pick.text(error, "message") or answer)[:2000]
    if _OVERFLOWS.search(said):
        return too_small(server, model, pick.count(error, "n_prompt_tokens") or least_tokens(request), said)
    message = f"{server.title} could not run {model.name}. See the server's log, or choose another model."
    return AgentFailure(message, detail=said)


def too_small(server: LocalServer, model: LocalModel, needed: int, detail: str = "") -> AgentFailure:
    size = f" of {model.context:,} tokens" if model.context else ""
    enough = max(16_384, 1 << max(needed * 3 // 2, model.context or 0).bit_length())
    return AgentFailure(
        f"{model.name}'s context{size} is too small for this conversation and the agent's instructions. "
        f"{_LARGER_CONTEXT[server.kind].format(enough)}, then try again. A new chat needs less than a long one.",
        detail=detail,
    )
