"""A transcript as HTML that runs nothing and fetches nothing."""

import math
import re
from collections.abc import Iterable, Sequence
from html import escape

from ..conversation import wording
from ..conversation.messages import Message
from . import maths
from .outline import Piece, outlined
from .prose import Node

NO_MATHS = "tex2jax_ignore mathjax_ignore"  # classes that stop a notebook's MathJax from reading prices as formulas

# Inline styles in translucent greys: style sheets get stripped, and the page may be light or dark.
_SOFT = "background:rgba(128,128,128,.12);border-radius:8px;padding:7px 12px"
_DIM = "opacity:.75;font-size:.9em;margin:4px 0"
_PRE = f'<pre dir="ltr" style="{_SOFT};margin:6px 0;white-space:pre-wrap;overflow-wrap:anywhere;text-align:left">'
_BUBBLE = f"{_SOFT};width:fit-content;max-width:80%;margin-inline-start:auto"
_CARD = "border:1px solid #8886;border-radius:8px;padding:7px 12px;margin:6px 0;overflow-wrap:anywhere"
_STEPS = "margin-inline-start:4px;padding-inline-start:12px;border-inline-start:2px solid #8886"
_TABLE = "border-collapse:collapse;border-color:#8886;margin:8px 0"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MATHS_FONTS = "font-family:'Cambria Math','STIX Two Math','Noto Sans Math','DejaVu Math TeX Gyre',math"
_TICKS = {"x": "☑", " ": "☐"}
# nbconvert puts this HTML into Markdown as it is, where a blank line would end it and bring the rest to life.
_BEFORE_BLANK_LINE = re.compile(r"\n(?=[^\S\n]*\n)")


def fragment(
    messages: Iterable[Message], title: str = "", css_class: str = "", longest_markdown: float = math.inf
) -> str:
    heading = f'<h4 dir="auto" style="margin:8px 0">{escape(title)}</h4>' if title else ""
    body = heading + "".join(_message(*each) for each in outlined(messages, longest_markdown))
    body = _BEFORE_BLANK_LINE.sub("&#10;", body.replace("\r\n", "\n").replace("\r", "\n"))
    classes = f"{css_class} {NO_MATHS}".strip()
    return f'<div class="{classes}" dir="ltr" style="max-width:56em;line-height:1.5;text-align:start">{body}</div>'


def page(messages: Sequence[Message], title: str) -> str:
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>{escape(title)}</title></head>\n'
        '<body style="font:15px system-ui,sans-serif;max-width:56em;margin:2em auto;padding:0 1em">'
        f"{fragment(messages, title)}</body></html>\n"
    )


def _message(message: Message, pieces: Iterable[Piece]) -> str:
    body, when = "".join(map(_piece, pieces)), wording.when(message)
    if message.replaced:
        title = f"{wording.SHARED['replaced']}: <bdi>{escape(message.author)}</bdi> {when}"
        return f'<details><summary style="{_DIM};cursor:pointer">{title}</summary>{body}</details>\n'
    byline = f'<div><b dir="auto">{escape(message.author)}</b> <span style="{_DIM}">{when}</span></div>'
    style = f"margin:14px 0;{_BUBBLE if message.role == 'person' else ''}"
    return f'<div style="{style}">{byline if message.author else ""}{body}</div>\n'


def _piece(piece: Piece) -> str:
    match piece.kind:
        case "markdown":
            return "".join(_block(node) for node in piece.blocks)
        case "plain":
            return f'<div dir="auto" style="white-space:pre-wrap;unicode-bidi:plaintext">{escape(piece.text)}</div>'
        case "code":
            return _listing(piece.text)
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


def _listing(code: str) -> str:
    return f"{_PRE}{'\n' * code.startswith('\n')}{escape(code)}</pre>"  # the parser drops a first line break


def _block(node: Node, around: bool | None = None) -> str:
    """`around` says whether the list or quote that holds it runs from the right. Its text stays by their marks."""
    direction = _direction(node, bool(around))
    match node.kind:
        case "paragraph" | "heading":
            tag, side = f"h{node.detail}" if node.detail else "p", _side(node.rtl if around is None else around)
            style = f' style="text-align:{side}"' if node.rtl or around else ""
            return f"<{tag}{direction}{style}>{_spans(node.inside, node.rtl)}</{tag}>"
        case "listing":
            return _listing(node.text)
        case "quote":
            style = f"margin:8px 0;padding:0 10px;border:0;border-{_side(node.rtl)}:3px solid #8886"
            inside = "".join(_block(each, node.rtl) for each in node.inside)
            return f'<blockquote{direction} style="{style}">{inside}</blockquote>'
        case "list":
            tag, start = ("ol", f' start="{node.detail[:-1]}"') if node.detail[:-1] else ("ul", "")
            style = ' style="padding:0 2em 0 0;text-align:start"' if node.rtl else ""
            return f"<{tag}{start}{direction}{style}>{''.join(_item(item, node.rtl) for item in node.inside)}</{tag}>"
        case "table":
            head, *rows = (_row(row, "td" if at else "th", node.rtl) for at, row in enumerate(node.inside))
            table = f'<table border="1" cellpadding="5" style="{_TABLE}"><thead>{head}</thead><tbody>{"".join(rows)}'
            return f'<div{direction} style="overflow:auto">{table}</tbody></table></div>'
    return "<hr>"


def _item(item: Node, from_right: bool) -> str:
    start, rest = "", item.inside
    if rest and (first := rest[0]).kind == "paragraph":
        start, rest = _spans(first.inside, first.rtl), rest[1:]
        if direction := _direction(first, from_right):
            start = f"<span{direction}>{start}</span>"
    opening = f'<li style="list-style:none">{_TICKS[item.detail]} ' if item.detail else "<li>"
    return f"{opening}{start}{''.join(_block(node, from_right) for node in rest)}</li>"


def _row(row: Node, tag: str, from_right: bool) -> str:
    """Each cell says how it is aligned, since a notebook's style would put it on the right."""
    cells = (
        f'<{tag}{_direction(cell, from_right)} style="text-align:{cell.detail or _side(from_right)}">'
        f"{_spans(cell.inside, cell.rtl)}</{tag}>"
        for cell in row.inside
    )
    return f"<tr>{''.join(cells)}</tr>"


def _side(from_right: bool) -> str:
    return "right" if from_right else "left"


def _direction(node: Node, from_right: bool) -> str:
    return "" if node.rtl == from_right else f' dir="{"rtl" if node.rtl else "ltr"}"'


def _spans(nodes: Iterable[Node], from_right: bool) -> str:
    return "".join([escape(node.text, False) if node.kind == "text" else _span(node, from_right) for node in nodes])


def _span(node: Node, from_right: bool) -> str:
    match node.kind:
        case "code":
            return f"<code{' dir="ltr"' * from_right}>{escape(node.text)}</code>"
        case "break":
            return "<br>"
        case "link":
            return f'<a href="{escape(node.text)}">{_spans(node.inside, from_right)}</a>'
        case "picture":
            return (
                f'<img alt="{escape(node.detail or "Image")}" style="max-width:100%;background:#fff" src="{node.text}">'
            )
        case "maths" | "display_maths":
            return _formula(node)
    return f"<{node.kind}>{_spans(node.inside, from_right)}</{node.kind}>"


def _formula(node: Node) -> str:
    """In a notebook that is not trusted, JupyterLab removes MathML's tags, and x² would read as x2.

    It also removes `display:contents`, which hides those remains. The annotation's TeX is left, for its MathJax.
    """
    display = node.kind == "display_maths"
    if not (formula := maths.mathml(node.text, display)):
        return f'<span style="white-space:pre-wrap">{escape(node.detail)}</span>'
    formula = formula.replace("<math", f'<math style="{_MATHS_FONTS}"', 1)  # brackets stretch only in such a font
    tex = maths.for_markdown(node.text, display) or ""
    tex = escape(f"$${tex}$$" if display else rf"\({tex}\)")
    return (
        f'<span class="mathjax_process" dir="ltr"><span style="display:none;display:contents">{formula}</span>'
        f'<math style="display:none"><annotation>{tex}</annotation></math></span>'
    )
