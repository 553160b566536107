"""A transcript as Markdown, or as a notebook, that runs nothing and fetches nothing wherever it is opened.

A reply is written anew from its tree, since GitHub and Jupyter would read its source otherwise than the chat does.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from ..conversation import wording
from ..conversation.messages import Message
from ..conversation.texts import fenced
from . import dialect, maths, prose
from .outline import Piece, outlined
from .prose import Node

_PYTHON = ("python", "python3", "py", "ipython")
_SIGN = re.compile(r"[\\`*\[\]|~$<\r\n&_!]")  # most text has none, which this sees much sooner than the next
_SPECIAL = re.compile(r"[\\`*\[\]|~$<\r\n]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!\Z")
_ESCAPES = {"<": "&lt;", "&": "&amp;", "\r": " ", "\n": " "}
# Jupyter looks for formulas both before and after it removes backslashes.
_NOTEBOOK_ESCAPES = _ESCAPES | {"$": "<span>\\$</span>", "[": "&#91;", "]": "&#93;"}
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+>=#]|:-))(.)")
_LANGUAGE = re.compile(r"(?!mermaid|math$)[\w+#.-]+", re.IGNORECASE)  # those two would be drawn
_MARKS = {"strong": "**", "em": "*", "del": "~~"}
_ALIGNMENTS = {"": "---", "center": ":-:", "right": "--:"}


def document(messages: Sequence[Message], title: str) -> str:
    writer = _Writer(_ESCAPES)
    texts = [writer.title(title)]
    for message, pieces in outlined(messages):
        texts += ["---", writer.byline(message), *map(writer.piece, pieces)]
    return _apart(texts) + "\n"


def notebook(messages: Sequence[Message], title: str) -> str:
    """Python code blocks in replies become cells. None has been run."""
    writer = _Writer(_NOTEBOOK_ESCAPES)
    cells = [("markdown", writer.title(title))]
    for message, pieces in outlined(messages):
        texts = [writer.byline(message)]
        for piece in pieces:
            if piece.kind != "markdown" or message.replaced:
                texts.append(writer.piece(piece))
                continue
            for node in piece.blocks:
                if node.kind == "listing" and node.detail.lower() in _PYTHON:
                    cells += [("markdown", _apart(texts)), ("code", node.text)]
                    texts = []
                else:
                    texts.append(writer.outer_block(node))
        cells.append(("markdown", _apart(texts)))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    filled = [_cell(f"cell-{number}", kind, source) for number, (kind, source) in enumerate(cells) if source]
    content = {"cells": filled, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def python_blocks(text: str) -> list[str]:
    fences = (token for token in dialect.blocks(text) if token.type == "fence")
    return [fence.content.strip("\n") for fence in fences if fence.info.strip().lower() in _PYTHON]


def _cell(name: str, kind: str, source: str) -> dict[str, Any]:
    cell = {"cell_type": kind, "id": name, "metadata": {}, "source": source.strip("\n")}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


class _Writer:
    def __init__(self, escapes: dict[str, str]) -> None:
        self._escapes = escapes  # any other sign gets a backslash

    def title(self, title: str) -> str:
        return self._heading(1, self._plain(title))

    def byline(self, message: Message) -> str:
        facts = [f"**{self._plain(message.author)}**", wording.when(message)] if message.author else []
        return " · ".join([*facts, *[wording.SHARED["replaced"]] * message.replaced])

    def piece(self, piece: Piece) -> str:
        match piece.kind:
            case "markdown":
                return _apart(map(self.outer_block, piece.blocks))
            case "plain":
                return self._verbatim(piece.text)
            case "code":
                return fenced(piece.text)
            case "image":
                return f"![Image]({piece.text})"
            case "list":
                items = (f"- {self.piece(item)}" for item in piece.inside)
                return "\n".join([f"**{self._plain(piece.text)}**\n", *items])
            case "steps" | "bubble":
                title = piece.text and f"**{self._plain(piece.text)}**"
                return _quoted(_apart([title, *map(self.piece, piece.inside)]))
            case "aside":
                inside = (_quoted(self.piece(e)) if e.kind == "markdown" else self.piece(e) for e in piece.inside)
                return _apart([f"*{self._plain(piece.text)}*", *inside])

    def outer_block(self, node: Node) -> str:
        return f'<div dir="rtl">\n\n{self._block(node)}\n\n</div>' if node.rtl else self._block(node)

    def _block(self, node: Node) -> str:
        match node.kind:
            case "paragraph":
                lines = (line.strip() for line in self._spans(node.inside, "\n").split("\n"))
                return "  \n".join(_BLOCK_START.sub(r"\1\\\2", line) or "&nbsp;" for line in lines)
            case "heading":
                return self._heading(int(node.detail), self._spans(node.inside, "<br>"))
            case "listing":
                return fenced(node.text, node.detail if _LANGUAGE.fullmatch(node.detail) else "")
            case "quote":
                return _quoted(_apart(map(self._block, node.inside)))
            case "list":
                return "\n".join(map(self._item, prose.marks(node), node.inside))
            case "table":
                head, *rows = ([self._cell(cell, node.rtl) for cell in row.inside] for row in node.inside)
                rule = [_ALIGNMENTS[cell.detail] for cell in node.inside[0].inside]
                return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *rows))
        return "___"

    def _heading(self, level: int, text: str) -> str:
        return f"{'#' * level} {re.sub(r'#(?=\s*$)', '&#35;', text)}"

    def _cell(self, cell: Node, from_right: bool) -> str:
        text = self._spans(cell.inside, "<br>", True)
        return f'<span dir="ltr">{text}</span>' if from_right and not cell.rtl else text  # or -5 would read as 5-

    def _item(self, mark: str, item: Node) -> str:
        text = f"[{item.detail}] " * bool(item.detail) + "".join(map(self._block, item.inside[:1]))
        for before, node in pairwise(item.inside):
            close = before.kind == "paragraph" and node.kind == "list" and node.detail[:-1] in ("", "1")
            text += ("\n" if close and node.inside[0].inside else "\n\n") + self._block(node)
        first, *rest = _lines(text)
        return "\n".join([f"{mark} {first}", *(line and " " * (len(mark) + 1) + line for line in rest)])

    def _spans(self, nodes: Sequence[Node], line_break: str, in_cell: bool = False) -> str:
        texts: list[str] = []
        for at, node in enumerate(nodes):
            match node.kind:
                case "text":
                    texts.append(self._escaped(node.text))
                case "break":
                    texts.append(line_break)
                case "code":
                    texts.append(self._code(node.text, in_cell, after_code=bool(texts) and texts[-1].endswith("`")))
                case "link":
                    address = quote(node.text, safe="%/:?#@!&=+,;~*'")
                    texts.append(f"[{self._spans(node.inside, '<br>', in_cell)}]({address})")
                case "picture":
                    texts.append(f"![{self._plain(node.detail) or 'Image'}]({node.text})")
                case "maths" | "display_maths":
                    texts.append(self._formula(node, in_cell))
                case _:
                    inside, mark = self._spans(node.inside, "<br>", in_cell), _MARKS[node.kind]
                    marked = _takes_marks(inside, nodes[at - 1] if at else None, *nodes[at + 1 : at + 2])
                    texts.append(f"{mark}{inside}{mark}" if marked else f"<{node.kind}>{inside}</{node.kind}>")
        return "".join(texts)

    def _code(self, code: str, in_cell: bool, *, after_code: bool) -> str:
        if after_code or (in_cell and "\\|" in code):  # no backticks can hold it
            return f"<code>{self._escaped(code).replace('\\|', '&#124;')}</code>"
        ticks = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
        space = " " * (len(ticks) > 1 or (code.startswith(" ") and not code.isspace()))
        return f"{ticks}{space}{code.replace('|', '\\|') if in_cell else code}{space}{ticks}"

    def _formula(self, node: Node, in_cell: bool) -> str:
        display = node.kind == "display_maths"
        if not (tex := maths.for_markdown(node.text, display)):
            return self._escaped(node.detail)
        if in_cell:
            tex = tex.replace("\\|", "\\Vert{}").replace("|", "\\vert{}")
        return f"$${tex}$$" if display else f"${tex}$"

    def _escaped(self, text: str) -> str:
        if not _SIGN.search(text):
            return text
        return _SPECIAL.sub(lambda match: self._escapes.get(match[0]) or f"\\{match[0]}", text)

    def _plain(self, text: str) -> str:
        return self._escaped(" ".join(text.split()))

    def _verbatim(self, text: str) -> str:
        """What a person typed, line for line."""
        lines = []
        for line in _lines(text.strip("\n").expandtabs(4)):
            indent = "&nbsp;" * (len(line) - len(line.lstrip(" ")))
            lines.append(indent + _BLOCK_START.sub(r"\1\\\2", self._plain(line)))
        return "  \n".join(lines)


def _takes_marks(inside: str, before: Node | None, after: Node | None = None) -> bool:
    """Whether every reader would take asterisks around it for marks, as it would not in "**Total:**12"."""

    def parts(own: str, neighbour: Node | None, edge: slice) -> bool:
        if neighbour is None or neighbour.kind == "break":
            return bool(own.strip())
        sign = neighbour.text[edge] if neighbour.kind == "text" else ""
        return bool(own.strip() and sign) and (own.isalnum() or sign in " .,:;?()")

    nested = inside[:1] in "*~" or inside[-1:] in "*~"
    return not nested and parts(inside[0], before, slice(-1, None)) and parts(inside[-1], after, slice(1))


def _apart(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in _lines(text))


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)
