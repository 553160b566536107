"""OpenCode."""

import json
from collections.abc import Sequence
from pathlib import Path

from .. import locate
from ..raw import Json
from .base import Start, Variables, Vendor
from .settings import config_home, merged, parse_json, read_json, read_text, underlay

# OpenCode names each MCP tool "server_tool". Of its own permissions, only "plan_…" would be loosened by that pattern.
# It does not pass on what a subagent ("task") asks, and would wait for the answer for ever.
_ASKS = {"edit": "ask", "bash": "ask", "*_*": "ask", "plan_*": "deny", "task": "deny"}


class OpenCode(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("OPENCODE_*",)

    def prepare(self, start: Start) -> None:
        if "OPENCODE_PERMISSION" not in start.env:
            start.env["OPENCODE_PERMISSION"] = json.dumps(_permissions(start.env, start.cwd))
            underlay(start.env, "OPENCODE_CONFIG_CONTENT", {"agent": {"plan": {"permission": {"edit": "deny"}}}})

    def has_hosted_account(self, env: Variables) -> bool:
        data = Path(env.get("XDG_DATA_HOME") or locate.home(env) / ".local/share")
        return bool(env.get("OPENCODE_API_KEY")) or "opencode" in read_json(data / "opencode/auth.json")


def _permissions(env: Variables, cwd: Path) -> Json:
    """These replace the user's rules of the same name and come after the others, so what those deny is said again."""
    folders = [config_home(env) / "opencode", *reversed(Path(cwd).parents), Path(cwd), Path(cwd, ".opencode")]
    files = [folder / f"opencode.{ending}" for folder in folders for ending in ("json", "jsonc")]
    texts = [*map(read_text, [*files, Path(env.get("OPENCODE_CONFIG", ""))]), env.get("OPENCODE_CONFIG_CONTENT", "")]
    theirs: Json = {}
    for text in texts:
        rules = parse_json(text, "Its settings").get("permission", {})
        theirs = merged(theirs, rules if isinstance(rules, dict) else {"*": rules})
    ours: Json = {}
    for tool, action in _ASKS.items():
        rule = theirs.get(tool, theirs.get("*"))
        if isinstance(rule, dict) and tool in theirs:
            # The last match wins and a key keeps its place, so denials need new keys to come after a new "*".
            denied = {f"{pattern}*": "deny" for pattern, said in rule.items() if said == "deny" and pattern != "*"}
            ours[tool] = {"*": action} | {key: "deny" if said == "deny" else action for key, said in rule.items()}
            ours[tool] |= {} if "*" in rule else denied
        elif rule != "deny":
            ours[tool] = action
    return ours | {f"{tool}*": "deny" for tool, rule in theirs.items() if rule == "deny" and "_" in tool}
