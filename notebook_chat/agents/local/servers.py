"""Asks a model server what it is, and what its models can do."""

import asyncio
import re
from typing import Any, Literal

from ... import heavy
from ...errors import Refusal
from ...shape import Shape
from .. import addresses, library_logs, pick
from ..pick import Json
from ..vendors.effects import strings

Kind = Literal["Ollama", "llama.cpp", "LM Studio", ""]

_PATIENCE_SECONDS = 10
_AT_ONCE = 8
_NOT_FOR_CHAT = re.compile(r"embed|rerank|\bbge-|\be5-|minilm", re.I)  # where the server does not say
_STARTS = {
    "Ollama": "Start it with `ollama serve`",
    "llama.cpp": "Start `llama-server` again",
    "LM Studio": "Start it with `lms server start`",
    "": "Start it",
}


class LocalModel(Shape):
    """None is what the server does not say."""

    id: str
    name: str
    tools: bool | None = None
    images: bool | None = None
    context: int | None = None  # in tokens: what it is served with, not what it was trained for


class LocalServer(Shape):
    address: str
    kind: Kind  # empty for any other that speaks OpenAI's API
    caution: str
    models: list[LocalModel]

    @property
    def title(self) -> str:
        return f"{self.kind or 'The server'} at {addresses.shown(self.address)}"

    def model(self, wanted: object) -> LocalModel | None:
        return next((model for model in self.models if wanted in (model.id, model.name)), None)


class Silent(Refusal):
    """No model server is there."""


async def connect() -> "heavy.httpx2.AsyncClient":
    """It takes no proxy or credential from the environment, follows no redirect, and waits as long as a model needs."""
    await heavy.load("httpx2")
    library_logs.keep_quiet()
    return heavy.httpx2.AsyncClient(trust_env=False, timeout=heavy.httpx2.Timeout(None, connect=_PATIENCE_SECONDS))


async def find(typed: str) -> list[LocalServer]:
    """The servers that an address may mean. Without one, those on this machine's usual ports."""
    places = addresses.candidates(typed)
    results = await asyncio.gather(*map(describe, places), return_exceptions=True)
    if found := [result for result in results if isinstance(result, LocalServer)]:
        return found
    for error in results:
        if isinstance(error, BaseException) and (len(places) == 1 or not isinstance(error, Silent)):
            raise error
    ports = ", ".join(f"{name}'s {port}" for name, port in addresses.USUAL_PORTS.items())
    raise Refusal(f"No model server answers on the usual ports ({ports}). Start one, or give its address and port.")


async def describe(address: str) -> LocalServer:
    async with await connect() as client:
        asker = Asker(client, address)
        listed = await asker.listed()
        kind, models = await asker.models(listed)
    return LocalServer(address=address, kind=kind, caution=addresses.caution(address), models=models)


def not_answering(address: str, kind: Kind = "") -> str:
    where = addresses.shown(address)
    return f"{kind or 'The model server'} at {where} is not answering. {_STARTS[kind]}, then try again."


class Asker:
    def __init__(self, client: "heavy.httpx2.AsyncClient", address: str) -> None:
        self._client, self._address = client, address
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def listed(self) -> list[Json]:
        where = addresses.shown(self._address)
        try:
            response = await self._send("/v1/models")
        except (heavy.httpx2.HTTPError, heavy.httpx2.InvalidURL, TimeoutError) as error:
            if "SSL" in str(error):
                raise Refusal(
                    f"No secure connection to {where} ({error}). Check its certificate, or use http://."
                ) from None
            raise Silent(not_answering(self._address)) from None
        if response.status_code in (401, 403):
            raise Refusal(f"The server at {where} asks for a key, and the chat sends none. Start it without one.")
        if response.status_code == 503:
            raise Refusal(f"The server at {where} is not ready. Try again once it has loaded its model.")
        if "data" not in (page := _json(response)):
            raise Silent(f"What answers at {where} is not a model server: it has no /v1/models. Check the port.")
        return [entry for entry in pick.objects(page, "data") if pick.text(entry, "id")]

    async def models(self, listed: list[Json]) -> tuple[Kind, list[LocalModel]]:
        if "models" in (tags := await self._page("/api/tags")) and "models" in await self._page("/api/ps"):
            # Ollama lists its makers' hosted models beside its own.
            names = [pick.text(tag, "name") for tag in pick.objects(tags, "models") if not tag.get("remote_host")]
            loaded = await self.ollama_contexts()
            shown = await asyncio.gather(*(self._of_ollama(name, loaded.get(name)) for name in names if name))
            return "Ollama", [model for model in shown if model]
        if entries := pick.objects(await self._page("/api/v0/models"), "data"):
            return "LM Studio", _of_lm_studio(entries)
        names = [entry["id"] for entry in listed if not _NOT_FOR_CHAT.search(entry["id"])]
        if "default_generation_settings" in (props := await self._page("/props")):
            # One that routes to several models says nothing of them here.
            return "llama.cpp", [_of_llama_cpp(name, props) for name in names]
        return "", [_named(name) for name in names]

    async def ollama_contexts(self) -> dict[str, int | None]:
        """Only a model that is loaded has one."""
        running = pick.objects(await self._page("/api/ps"), "models")
        return {pick.text(entry, "name"): pick.count(entry, "context_length") for entry in running}

    async def _of_ollama(self, name: str, context: int | None) -> LocalModel | None:
        shown = await self._page("/api/show", {"model": name})
        own = re.search(r"^num_ctx\s+(\d{1,9})$", pick.text(shown, "parameters"), re.M)
        context = context or (int(own[1]) if own else None)
        if not (can := strings(shown.get("capabilities"))):
            return None if _NOT_FOR_CHAT.search(name) else _named(name, context=context)
        if "completion" not in can or "embedding" in can:
            return None
        return _named(name, tools="tools" in can, images="vision" in can, context=context)

    async def _page(self, path: str, body: Json | None = None) -> Json:
        """Empty where the server has no such page."""
        try:
            return _json(await self._send(path, body))
        except (heavy.httpx2.HTTPError, TimeoutError):
            return {}

    async def _send(self, path: str, body: Json | None = None) -> "heavy.httpx2.Response":
        async with self._turns, asyncio.timeout(_PATIENCE_SECONDS):
            return await self._client.request("POST" if body else "GET", self._address + path, json=body)


def _json(response: "heavy.httpx2.Response") -> Json:
    try:
        page = response.json()
    except ValueError:
        return {}
    return page if response.is_success and isinstance(page, dict) else {}


def _named(model: str, **facts: Any) -> LocalModel:
    """llama.cpp may name a model by its file's path."""
    name = re.sub(r".*[/\\](?=.+\.gguf$)|\.gguf$|:latest$", "", model)
    return LocalModel(id=model, name=name or model, **facts)


def _of_llama_cpp(name: str, props: Json) -> LocalModel:
    tools, images = (
        pick.dig(props, "chat_template_caps", "supports_tool_calls"),
        pick.dig(props, "modalities", "vision"),
    )
    return _named(
        name,
        tools=tools if isinstance(tools, bool) else None,
        images=images if isinstance(images, bool) else None,
        context=pick.count(props, "default_generation_settings", "n_ctx") or None,
    )


def _of_lm_studio(entries: list[Json]) -> list[LocalModel]:
    says = any("capabilities" in entry for entry in entries)  # older versions do not
    return [
        _named(
            entry["id"],
            tools="tool_use" in strings(entry.get("capabilities")) if says else None,
            images=entry.get("type") == "vlm",
            context=pick.count(entry, "loaded_context_length") or None,
        )
        for entry in entries
        if pick.text(entry, "id") and entry.get("type") != "embeddings"
    ]
