"""A transcript as HTML that runs nothing and fetches nothing."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt

from ..conversation import wording
from ..conversation.messages import Message
from .outline import Piece, outlined

NO_MATHS = "tex2jax_ignore mathjax_ignore"  # classes that stop a notebook's MathJax from reading prices as formulas

# Inline styles in translucent greys: style sheets get stripped, and the page may be light or dark.
_SOFT = "background:rgba(128,128,128,.12);border-radius:8px;padding:7px 12px"
_DIM = "opacity:.75;font-size:.9em;margin:4px 0"
_PRE = f'<pre style="{_SOFT};margin:6px 0;white-space:pre-wrap;overflow-wrap:anywhere">'
_BUBBLE = f"{_SOFT};width:fit-content;max-width:80%;margin-inline-start:auto"
_CARD = "border:1px solid #8886;border-radius:8px;padding:7px 12px;margin:6px 0;overflow-wrap:anywhere"
_STEPS = "margin-inline-start:4px;padding-inline-start:12px;border-inline-start:2px solid #8886"
_TABLE = '<table border="1" cellpadding="5" style="border-collapse:collapse;border-color:#8886;margin:8px 0">'
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def fragment(
    messages: Iterable[Message], title: str = "", css_class: str = "", longest_markdown: float = math.inf
) -> str:
    heading = f'<h4 style="margin:8px 0">{escape(title)}</h4>' if title else ""
    body = "".join(_message(message, pieces, longest_markdown) for message, pieces in outlined(messages))
    classes = f"{css_class} {NO_MATHS}".strip()
    return f'<div class="{classes}" style="max-width:56em;line-height:1.5;text-align:start">{heading}{body}</div>'


def page(messages: Sequence[Message], title: str) -> str:
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>{escape(title)}</title></head>\n'
        f'<body style="font:15px system-ui,sans-serif;max-width:56em;margin:2em auto;padding:0 1em">'
        f"{fragment(messages, title)}</body></html>\n"
    )


def _message(message: Message, pieces: Iterable[Piece], longest_markdown: float) -> str:
    byline = f'<div><b>{escape(message.author)}</b> <span style="{_DIM}">{wording.when(message)}</span></div>'
    body = "".join(
        _piece(Piece("plain", piece.text) if piece.kind == "markdown" and len(piece.text) > longest_markdown else piece)
        for piece in pieces
    )
    if message.replaced:
        title = escape(f"{wording.SHARED['replaced']}: {message.author} {wording.when(message)}")
        return f'<details dir="auto"><summary style="{_DIM};cursor:pointer">{title}</summary>{body}</details>\n'
    style = f"margin:14px 0;{_BUBBLE if message.role == 'person' else ''}"
    return f'<div dir="auto" style="{style}">{byline if message.author else ""}{body}</div>\n'


def _piece(piece: Piece) -> str:
    match piece.kind:
        case "markdown":
            return _markdown(piece.text)
        case "plain":
            return f'<div style="white-space:pre-wrap">{escape(piece.text)}</div>'
        case "code":
            return f"{_PRE}{escape(piece.text)}</pre>"
        case "image":
            return f'<img alt="Image" style="display:block;max-width:100%;background:#fff" src="{piece.text}">'
        case "list":
            items = "".join(f"<li>{escape(item.text)}</li>" for item in piece.inside)
            return f'<div style="{_CARD}"><b>{escape(piece.text)}</b><ul style="margin:4px 0">{items}</ul></div>'
        case "steps":
            return f'<div style="{_STEPS}">{"".join(map(_piece, piece.inside))}</div>'
        case "bubble":
            inside = "".join(map(_piece, piece.inside))
            return f'<div style="{_BUBBLE}"><div style="{_DIM}">{escape(piece.text)}</div>{inside}</div>'
        case "aside" if piece.inside:
            inside = "".join(_piece(item) for item in piece.inside)
            return f'<details><summary style="{_DIM};cursor:pointer">{escape(piece.text)}</summary>{inside}</details>'
        case "aside":
            return f'<div style="{_DIM}">{escape(piece.text)}</div>'


@lru_cache(maxsize=64)  # the newest page is rendered again after every turn
def _markdown(text: str) -> str:
    return str(_PARSER.render(text)).replace("<pre>", _PRE).replace("<table>", _TABLE)


def _image_as_link(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    address, label = escape(str(tokens[index].attrs["src"])), escape(tokens[index].content)
    if address.startswith("data:"):
        return f'<img alt="{label}" style="max-width:100%" src="{address}">'
    return f'<a href="{address}">Image: {label or address}</a>'


_PARSER = MarkdownIt("js-default")  # raw HTML stays text
_PARSER.add_render_rule("image", _image_as_link)
