"""A transcript as Markdown, or as a notebook, that runs nothing and fetches nothing wherever it is opened."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..conversation import wording
from ..conversation.messages import Message
from ..conversation.texts import fenced
from ..shape import new_id
from .outline import Piece, outlined

_PYTHON = ("python", "python3", "py", "ipython")
_LIVE = re.compile(r"(?<![\\`])(`+)(?!`)[^\n]+?(?<!`)\1(?!`)|<(?=[A-Za-z/!?])|!\[")
_PUNCTUATION = re.compile(r"[\\`*_\[\]#|~$!]")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+>=]))(.)")
_END = "\n\nend\n"


def document(messages: Sequence[Message], title: str) -> str:
    return "\n\n".join([f"# {_plain(title)}", *(_message(*each) for each in outlined(messages))]) + "\n"


def notebook(messages: Sequence[Message], title: str) -> str:
    """Python code blocks in replies become cells. None has been run."""
    cells = [_cell("markdown", f"# {_plain(title)}")]
    for message, pieces in outlined(messages):
        prose = [_byline(message)]
        for piece in pieces:
            holds_cells = piece.kind == "markdown" and not message.replaced
            for kind, text in _split(piece.text) if holds_cells else [("markdown", _piece(piece))]:
                if kind == "code":
                    cells += [_cell("markdown", "\n\n".join(prose)), _cell("code", text)]
                    prose = []
                else:
                    prose.append(text)
        cells.append(_cell("markdown", "\n\n".join(prose)))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    content = {"cells": [c for c in cells if c["source"]], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def python_blocks(text: str) -> list[str]:
    fences = (token for token in _parse(text, html=False) if token.type == "fence")
    return [fence.content.strip("\n") for fence in fences if fence.info.strip().lower() in _PYTHON]


def _cell(kind: str, source: str) -> dict[str, Any]:
    cell = {"cell_type": kind, "id": new_id(), "metadata": {}, "source": source.strip("\n")}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


def _split(text: str) -> Iterator[tuple[str, str]]:
    lines, done = _lines(text), 0
    for token in _parse(text):
        if token.type == "fence" and token.level == 0 and token.map and token.info.strip().lower() in _PYTHON:
            yield "markdown", _inert("\n".join(lines[done : token.map[0]]))
            yield "code", token.content
            done = token.map[1]
    yield "markdown", _inert("\n".join(lines[done:]))


def _byline(message: Message) -> str:
    facts = [f"**{_plain(message.author)}**", wording.when(message)] if message.author else []
    return " · ".join([*facts, *[wording.SHARED["replaced"]] * message.replaced])


def _message(message: Message, pieces: Iterable[Piece]) -> str:
    return "\n\n".join(filter(None, ["---", _byline(message), *map(_piece, pieces)]))


def _piece(piece: Piece) -> str:
    match piece.kind:
        case "markdown":
            return _inert(piece.text)
        case "plain":
            return _verbatim(piece.text)
        case "code":
            return fenced(piece.text)
        case "image":
            return f"![Image]({piece.text})"
        case "list":
            return "\n".join([f"**{_plain(piece.text)}**\n", *(f"- {_piece(item)}" for item in piece.inside)])
        case "steps" | "bubble":
            quoted = "\n\n".join(filter(None, [piece.text and f"**{_plain(piece.text)}**", *map(_piece, piece.inside)]))
            return "\n".join(f"> {line}" if line else ">" for line in _lines(quoted))
        case "aside":
            return "\n\n".join([f"*{_plain(piece.text)}*", *map(_piece, piece.inside)])


def _plain(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")


def _verbatim(text: str) -> str:
    """What a person typed, line for line."""
    lines = []
    for line in _lines(text.strip("\n").expandtabs(4)):
        indent = "&nbsp;" * (len(line) - len(line.lstrip(" ")))
        lines.append(indent + _BLOCK_START.sub(r"\1\\\2", _plain(line)))
    return "  \n".join(lines)


def _inert(text: str) -> str:
    """`text` with its HTML escaped and its images turned into links. If a parser still finds any, it is fenced."""
    lines = _lines(text)
    blocks = [token for token in _parse(text, html=False) if token.type in ("fence", "code_block")]
    code = {number for token in blocks if token.map for number in range(*token.map)}
    escapes = {"<": "&lt;", "![": "["}
    escaped = "\n".join(
        line if number in code else _LIVE.sub(lambda match: escapes.get(match[0], match[0]), line)
        for number, line in enumerate(lines)
    ).strip("\n")
    for candidate in (escaped, f"{escaped}\n{blocks[-1].markup if blocks else ''}"):  # a fence may be left open
        tokens = _parse(candidate + _END, inline="<" in candidate or "![" in candidate)
        kinds = {token.type for block in tokens for token in [block, *(block.children or [])]}
        if tokens[-1].type == "paragraph_close" and not kinds & {"html_block", "html_inline", "image"}:
            return candidate
    return fenced(text)


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _parse(text: str, *, html: bool = True, inline: bool = False) -> list[Token]:
    return _parser(html, inline).parse(text)


@cache
def _parser(html: bool, inline: bool) -> MarkdownIt:
    return MarkdownIt("js-default", {"html": html}).disable([] if inline else ["inline"])
