"""OpenCode's permission rules, said again so that it asks first and what was denied stays denied.

The last rule that matches wins, and an agent's own rules come after the common ones. Settings are merged key by key,
and a key keeps its first place, so ours come last only under keys that no file uses.
"""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, groupby
from typing import Any, NamedTuple

from ..pick import Json
from .effects import table

_MCP = "*_*"  # it names each MCP tool "server_tool"


class Rule(NamedTuple):
    tool: str
    pattern: str
    action: str

    def overlaps(self, other: "Rule") -> bool:
        pairs = ((self.tool, other.tool), (self.pattern, other.pattern))
        return all(_matches(one, two) or _matches(two, one) for one, two in pairs)


# Of its own permissions, only "plan_…" would be loosened by asking for MCP tools.
# It does not pass on what a subagent ("task") asks, and would wait for the answer for ever.
_NEVER = [Rule("plan_*", "*", "deny"), Rule("task", "*", "deny")]
_BUILT_IN = {"build": [], "plan": [Rule("edit", "*", "deny")]}


def _matches(name: str, wildcard: str) -> bool:
    return fnmatchcase(name, wildcard.removesuffix(" *").replace("[", "[[]") + "*" * wildcard.endswith(" *"))


def rules_in(section: Any) -> Iterator[Rule]:
    """Those of a layer, or of an agent in it."""
    for tool, on in table(section, "tools").items():
        yield Rule("edit" if tool in ("write", "patch") else str(tool), "*", "allow" if on else "deny")
    for tool, said in _by_key(table(section).get("permission")):
        yield from (Rule(tool, pattern, action) for pattern, action in _by_key(said) if isinstance(action, str))


def _by_key(value: Any) -> list[tuple[str, Any]]:
    return [("*", value)] if isinstance(value, str) else [(str(key), item) for key, item in table(value).items()]


def agents_in(layer: Json) -> Iterator[tuple[str, Any]]:
    for key in ("agent", "agents", "mode"):
        yield from table(layer, key).items()


def all_rules(layers: Iterable[Json]) -> list[Rule]:
    sections = [section for layer in layers for section in (layer, *(agent for _, agent in agents_in(layer)))]
    return [rule for section in sections for rule in rules_in(section)]


def loosens(rule: Rule, earlier: Iterable[Rule]) -> bool:
    if rule.action == "ask":
        return any(other.action == "deny" and other.overlaps(rule) for other in earlier)
    return rule.action != "deny"


def for_any_agent(own: Sequence[Json], theirs: Sequence[Json], trusted: bool) -> Json:
    return _permission(_restated(own, theirs, None, trusted, asking=True), all_rules([*own, *theirs]))


def for_agents(own: Sequence[Json], theirs: Sequence[Json], *, trusted: bool, asking: bool) -> Json:
    """Settings that end the rules of each agent that is loaded."""
    loaded = [*own, *theirs] if trusted else own
    modes = {name for layer in loaded for name in table(layer, "mode")}  # these are merged in after the agents
    settings: Json = {}
    for name in dict.fromkeys([*_BUILT_IN, *(name for layer in loaded for name, _ in agents_in(layer))]):
        if name not in _BUILT_IN and asking and not _for([*own, *theirs], name)[1]:
            continue  # the common rules end it
        if rules := _restated(own, theirs, name, trusted, asking=asking):
            permission = _permission(rules, all_rules([*own, *theirs]))
            settings.setdefault("mode" if name in modes else "agent", {})[name] = {"permission": permission}
    return settings


def _restated(
    own: Sequence[Json], theirs: Sequence[Json], agent: str | None, trusted: bool, *, asking: bool
) -> list[Rule]:
    (users, users_agent), (folders, folders_agent) = _for(own, agent), _for(theirs, agent)
    user, folder = users + users_agent, folders + folders_agent
    built_in = _BUILT_IN.get(agent or "", [])
    if trusted:
        loaded = [*users, *folders, *users_agent, *folders_agent]
        carried, denied = [], _without_exception(folder)
    else:
        loaded = user
        carried = [rule for rule in folder if rule.action == "ask" and not loosens(rule, user)]
        denied = [rule for rule in folder if rule.action == "deny"]
    if not asking:
        return [] if trusted else denied
    return [*carried, *_asking(loaded), *_without_exception(user), *denied, *built_in, *_NEVER]


def _for(layers: Sequence[Json], agent: str | None) -> tuple[list[Rule], list[Rule]]:
    """The common rules, and the agent's own."""
    sections = [section for layer in layers for name, section in agents_in(layer) if name == agent]
    return [rule for layer in layers for rule in rules_in(layer)], [rule for s in sections for rule in rules_in(s)]


def _without_exception(rules: Sequence[Rule]) -> list[Rule]:
    """The denials that no later rule eases."""
    return [
        rule
        for index, rule in enumerate(rules)
        if rule.action == "deny" and not any(later.action != "deny" and later.overlaps(rule) for later in rules[index:])
    ]


def _asking(rules: Sequence[Rule]) -> Iterator[Rule]:
    """The same rules for edits, commands and MCP tools, with a question in place of each consent."""
    tight = [rule if rule.action == "deny" else rule._replace(action="ask") for rule in rules]
    for tool in ("edit", "bash"):
        yield Rule(tool, "*", "ask")
        yield from (rule._replace(tool=tool) for rule in tight if _matches(tool, rule.tool))
    yield Rule(_MCP, "*", "ask")
    for rule in tight:
        if rule.tool == "*":
            yield rule._replace(tool=_MCP)
        elif "_" in rule.tool or (rule.action == "deny" and "*" in rule.tool):
            yield rule


def _permission(rules: Sequence[Rule], in_files: Sequence[Rule]) -> Json:
    taken = {rule.tool for rule in in_files}
    permission: Json = {}
    for tool, group in groupby(rules, key=lambda rule: rule.tool):
        patterns: dict[str, str] = {}
        for rule in group:
            patterns.pop(rule.pattern, None)
            patterns[rule.pattern] = rule.action
        permission[next(key for key in _spellings(tool) if key not in taken and key not in permission)] = patterns
    return permission


def _spellings(tool: str) -> Iterator[str]:
    """To OpenCode "bash *" also matches "bash". The plain name may be in a setting that we cannot see."""
    if not tool.endswith("*"):
        yield f"{tool} *"
    yield from (tool + "*" * stars for stars in count(1))
