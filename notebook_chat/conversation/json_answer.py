"""Finds the JSON that a reply gives as its answer, among narration, prose, code and examples.

It never goes by what would validate, or an example, or a piece of a broken answer, would stand in for a wrong one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from pydantic_core import from_json, to_json

from .parts import Image, Part, Text, Thinking, ToolCall

KINDS = frozenset({"object", "array", "string", "number", "boolean", "null"})

_KIND_BY_START = {"{": "object", "[": "array", '"': "string", "t": "boolean", "f": "boolean", "n": "null"}
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LINE_END = r"[ \t\r*`.]*+$"
_TOKEN = re.compile(
    rf"""
    (?P<fence>`{{3,12}}|~{{3,12}}) [ \t]? (?P<language>[A-Za-z][\w+-]{{0,20}}) [ \t\r]*+ \n
        (?P<body>[\s\S]*?) (?: ^[ \t]*+(?P=fence) | (?P=fence)[ \t\r]*+$ | \Z )
    | (?: (?P<line>^[ \t]*+[*`]*+(?:json[ \t]*+)?) | (?P<introduced>(?::|\bis|\bbe)[ \t*`]*+(?:json[ \t]*+)?) )
        (?: (?P<scalar>{_STRING}|-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?|true|false|null) (?={_LINE_END}) | (?=[\[{{]) )
    | (?<![\w\])\\]) (?=[\[{{])
    """,
    re.M | re.X,
)
_LIKE_JSON = re.compile(r"""\{\s*+(?:["'}/]|\w++\s*+:|\Z)|\[\s*+(?:[\[\]{"'/\d-]|(?i:true|false|null|none|nan)\b|\Z)""")
_STRUCTURE = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[\[\]{}]|```|\n[ \t\r]*+(?=\n)')
_ENDS_LINE = re.compile(_LINE_END, re.M)
_CALLED_THE_ANSWER = re.compile(r"\banswer(?: is)?[ \t*`:]*+\Z", re.I)
_UNCLEAR = "The reply holds several values, and it is not clear which one is the answer."


class NoAnswer(ValueError):
    """Its text is for the agent."""


@dataclass(frozen=True)
class Wanted:
    """What can be told of the answer from the outside."""

    kinds: frozenset[str] = KINDS
    words: frozenset[str] = frozenset()  # if only certain strings will do
    fields: frozenset[str] = frozenset()  # if an object can have only these
    formatted: bool = False  # a string stands for something else, such as a path, which a sentence must not pass for


@dataclass(frozen=True)
class Said:
    """The text after an answer's last tool call. What came before that is narration."""

    passages: tuple[str, ...]
    superseded: int = 0  # how many of them came before the last interruption, such as a person's steering

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Said":
        passages: list[str] = []
        superseded, since = 0, set[str]()
        for part in parts:
            if isinstance(part, Text):
                passages = [] if "tool" in since else passages
                superseded = len(passages) if since else superseded
                passages.append(part.text)
                since.clear()
            elif isinstance(part, ToolCall) and not part.parent:  # a subagent may work on after the answer
                passages, superseded = [], 0
            elif not isinstance(part, Thinking | Image):
                since.add(part.type)
        return cls(tuple(passages), superseded)


@dataclass(frozen=True)
class _Found:
    json: str
    end: int
    fenced: bool = False
    alone: bool = False  # on lines of its own
    introduced: bool = False  # it follows a colon or "is" and ends its line, or is a block of another language

    @property
    def kind(self) -> str:
        return _KIND_BY_START.get(self.json[:1], "number")

    @property
    def is_container(self) -> bool:
        return self.kind in ("object", "array")


def find(said: Said, wanted: Wanted) -> str:
    """JSON, which may be malformed: that is for the validator to say."""
    if whole := _across_passages(said, wanted):
        return whole
    text = "\n\n".join(said.passages[said.superseded :]).strip()
    if found := _choose(text, wanted):
        if found.json in ("true", "false") and "boolean" not in wanted.kinds:  # pydantic would make it 1 or 0
            raise NoAnswer(f"The answer is {found.json}, and the schema allows no boolean.")
        return found.json
    if (word := text.strip("*`'\". \n")) in wanted.words or (word and wanted.kinds == {"boolean"} and word.isalpha()):
        return to_json(word).decode()
    if text and wanted.kinds == {"string"} and not said.superseded and not (wanted.formatted and " " in text):
        return to_json(text).decode()
    raise NoAnswer("The reply does not end with a JSON value in a ```json block.")


def check_fields(answer: str, wanted: Wanted) -> None:
    """A type whose fields all have defaults would take any object, such as its own schema or a wrapped answer."""
    given = from_json(answer) if wanted.fields else None
    if isinstance(given, dict) and given and wanted.fields.isdisjoint(given):
        raise NoAnswer("The object has none of the schema's properties. Give the value itself, with nothing around it.")


def _across_passages(said: Said, wanted: Wanted) -> str | None:
    """A thought or a person's message can fall in the middle of the answer, and cut it in two."""
    if len(said.passages) < 2:
        return None
    cuts = [0, *accumulate(map(len, said.passages))]
    try:
        found = _choose("".join(said.passages), wanted)
    except NoAnswer:
        return None
    if not (found and any(found.end - len(found.json) < cut < found.end for cut in cuts)):
        return None
    if found.kind == "number" and not found.fenced:  # one number, or two
        raise NoAnswer(_UNCLEAR)
    return found.json if found.end > cuts[said.superseded] else None


def _choose(text: str, wanted: Wanted) -> _Found | None:
    """The last that is set apart, or else one that the last sentence gives as the answer."""
    apart, stray, in_prose = None, None, list[_Found]()
    for found in _scan(text):
        fits = found.kind in wanted.kinds
        if found.fenced or (found.alone and (fits or found.is_container)):
            apart, in_prose = found, []
        elif found.alone:
            stray = found
        elif fits and (found.introduced or (found.kind == "object" and found.json != "{}")):
            in_prose.append(found)
    if not apart:
        return (in_prose[-1] if _concludes(text, in_prose[-1]) else None) if in_prose else stray
    if len({"".join(found.json.split()) for found in (apart, *in_prose)}) > 1:
        raise NoAnswer(_UNCLEAR)
    return apart


def _concludes(text: str, found: _Found) -> bool:
    """Prose is full of values that are no answer: "Exit code: 1", or "I doubt that it is true"."""
    if not found.introduced or text[found.end :].strip("*`~. \t\r\n"):
        return False
    return found.is_container or bool(_CALLED_THE_ANSWER.search(text, 0, found.end - len(found.json)))


def _scan(text: str) -> Iterator[_Found]:
    """Outermost values only, in one pass."""
    position = 0
    while token := _TOKEN.search(text, position):
        position, starts_line, introduced = token.end(), token["line"] is not None, bool(token["introduced"])
        if token["fence"]:
            body, is_json = token["body"].rstrip(), token["language"].lower() in ("json", "jsonc", "json5")
            if is_json or _is_well_formed(body):
                end = token.start("body") + len(body)
                yield _Found(body.lstrip(), end, fenced=is_json, alone=is_json, introduced=not is_json)
        elif token["scalar"]:
            yield _Found(token["scalar"], position, alone=starts_line, introduced=introduced)
        elif _LIKE_JSON.match(text, position):
            start, position = position, _end_of(text, position, starts_line=starts_line)
            ends_line = bool(_ENDS_LINE.match(text, position)) or text.startswith("```", position)
            json = text[start:position].rstrip()
            yield _Found(json, start + len(json), alone=starts_line and ends_line, introduced=introduced and ends_line)
        else:
            position += 1


def _end_of(text: str, start: int, *, starts_line: bool) -> int:
    """Where the bracket at `start` closes. In a sentence it may never do so, as in "[0, 1)"."""
    depth = 0
    for mark in _STRUCTURE.finditer(text, start):
        if mark[0] == "```" or (mark[0][0] == "\n" and not starts_line and text[mark.start() - 1] not in ",[{"):
            return mark.start()
        depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
        if not depth:
            return mark.end()
    return len(text)


def _is_well_formed(json: str) -> bool:
    try:
        from_json(json)
    except ValueError:
        return False
    return True
