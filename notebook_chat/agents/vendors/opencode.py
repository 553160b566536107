"""OpenCode."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import pick
from ..log import SECRET_NAME
from ..pick import Json
from . import opencode_folder, opencode_rules, opencode_sources
from .base import (
    ANTHROPIC_KEY,
    LOCAL_MODEL,
    OPENAI_KEY,
    PATIENCE_SECONDS,
    PROVIDER_KEYS,
    AgentSpec,
    Endpoint,
    Key,
    Package,
    SettingsFile,
    Start,
    Variables,
)
from .effects import or_empty, strings, table, tables_within
from .providers import provider_variables
from .settings import data_home, overlay, read_json

_LOCAL_PROVIDER = "notebook-chat"


class OpenCode(AgentSpec):
    name, title, rank = "opencode", "OpenCode", 5
    description = "Open source; any provider, or a local model"
    command = ("opencode", "acp")
    package = Package("npm", "opencode-ai", 410, tested="1.19.5")
    key_variables: tuple[str, ...] = (*PROVIDER_KEYS, "OPENCODE_API_KEY")
    keys: tuple[Key, ...] = (ANTHROPIC_KEY, OPENAI_KEY)
    hosted_models = "opencode/"
    usage_scope = "last_call"

    def variables(self, env: Variables) -> Sequence[str]:
        layers = opencode_sources.user_layers(env, strict=False)
        named = opencode_sources.VARIABLE.findall(" ".join(opencode_sources.user_texts(env)))
        providers = [entry for layer in layers for entry in table(layer, "provider").values()]
        named += [name for entry in providers for name in strings(pick.dig(entry, "env"))]
        signed_in = or_empty(read_json, data_home(env) / "opencode/auth.json")
        chosen = {*signed_in, *(provider for layer in layers for provider in _providers(layer))}
        needed = [name for provider in sorted(chosen) for name in provider_variables(provider)]
        return ["OPENCODE_*", *needed, *(name for name in named if re.fullmatch(r"\w+", name))]

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        return opencode_folder.settings_files(cwd, env)

    def prepare(self, start: Start) -> None:
        env, trusted = start.env, start.trusted
        own, theirs = opencode_sources.user_layers(env), opencode_sources.folder_layers(start.cwd, env, trusted=trusted)
        ours = opencode_rules.for_agents(own, theirs, trusted=trusted, asking="OPENCODE_PERMISSION" not in env)
        ours |= _turned_off(own, theirs, trusted)
        env.setdefault("OPENCODE_PERMISSION", json.dumps(opencode_rules.for_any_agent(own, theirs, trusted)))
        if not trusted:
            env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
            inline = strings(own[-1].get("instructions"))
            ours["instructions"] = inline + [str(path) for path in opencode_sources.instruction_files(start.cwd)]
        # It would fill in a {file:…} or an {env:…} that came from the folder, and shows its rules to the model.
        overlay(env, "OPENCODE_CONFIG_CONTENT", json.loads(re.sub(r"\{(?=file:|env:)", "?", json.dumps(ours))))

    def has_hosted_account(self, env: Variables) -> bool:
        return bool(env.get("OPENCODE_API_KEY")) or "opencode" in read_json(data_home(env) / "opencode/auth.json")


class LocalOpenCode(OpenCode):
    description = "A local model, through OpenCode"
    is_local = takes_unlisted_models = True
    key_variables, keys = (), ()
    local_options = {"model": f"{_LOCAL_PROVIDER}/{LOCAL_MODEL}"}

    def variables(self, env: Variables) -> Sequence[str]:
        return [name for name in env if name.startswith("OPENCODE_") and not SECRET_NAME.search(name)]

    def point_at(self, endpoint: Endpoint, env: dict[str, str]) -> None:
        model: Json = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
        if endpoint.context:  # it compacts once less than `output` is left
            model["limit"] = {"context": endpoint.context, "output": min(endpoint.context // 8, 8192)}
        waits = {"timeout": False, "headerTimeout": False, "chunkTimeout": PATIENCE_SECONDS * 1000}
        options = {"baseURL": f"{endpoint.url}/v1", "apiKey": endpoint.key, **waits}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {LOCAL_MODEL: model}}
        chosen = {"model": self.local_options["model"]}
        settings = {
            **chosen,
            "small_model": chosen["model"],
            "enabled_providers": [_LOCAL_PROVIDER],
            "provider": {_LOCAL_PROVIDER: provider},
            "share": "disabled",
            # A title would keep the answer waiting.
            "agent": {**dict.fromkeys(("build", "plan", "compaction"), chosen), "title": {"disable": True}},
        }
        overlay(env, "OPENCODE_CONFIG_CONTENT", settings)
        env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"


def _providers(config: Json) -> Iterator[str]:
    yield from table(config, "provider")
    yield from strings(config.get("enabled_providers"))
    for entry in tables_within({key: value for key, value in config.items() if key != "provider"}):
        yield from (model.partition("/")[0] for model in strings([entry.get("model"), entry.get("small_model")]))


def _turned_off(own: Sequence[Json], theirs: Sequence[Json], trusted: bool) -> Json:
    """What the folder turns off, other than tools. Its list of disabled providers would replace the user's."""
    off: Json = {}
    if any("disabled_providers" in layer for layer in theirs):
        names = [name for layer in (*own, *theirs) for name in strings(layer.get("disabled_providers"))]
        off["disabled_providers"] = names
    for layer in () if trusted else theirs:
        if layer.get("share") == "disabled":
            off["share"] = "disabled"
        for name, server in table(layer, "mcp").items():
            if pick.dig(server, "enabled") is False:
                off.setdefault("mcp", {})[name] = {"enabled": False}
        if "enabled_providers" in layer:
            limits = [strings(each["enabled_providers"]) for each in (*own, *theirs) if "enabled_providers" in each]
            off["enabled_providers"] = [name for name in limits[0] if all(name in limit for limit in limits)]
    return off
