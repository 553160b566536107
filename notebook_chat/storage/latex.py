"""A transcript as LaTeX for nbconvert's template, which is the way to PDF. No text in it can become a command."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from ..conversation import wording
from ..conversation.messages import Message
from . import prose, tex
from .outline import Piece, outlined
from .prose import Node

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), "")
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "[": "{[}", "\n": " ", "\t": " "}
    | {"'": r"\textquotesingle{}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}"}
)
_LIGATURE = re.compile(r"([-<>,])(?=\1)")
_PIECE = re.compile(
    r"\S{30}(?=\S)|(?:(?!\S{31}).){1,2000}", re.DOTALL
)  # TeX wraps only at spaces, and reads whole lines
_SPACES = re.compile(r"^ +| {2,}")

# The template's font has Latin letters only, and XeTeX drops any other. Each script: its letters, and fonts to try.
_SANS = ("DejaVu Sans", "Arial")
_SCRIPTS = {
    "Hebrew": ("\u0590-\u05ff\ufb1d-\ufb4f", _SANS),
    "Arabic": ("\u0600-\u08ff\ufb50-\ufdff\ufe70-\ufefc", _SANS),
    "CJK": ("\u2e80-\uabff\uf900-\ufaff\uff00-\uffef", ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")),
    "Hangul": ("\uac00-\ud7ff", ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic")),
    "Default": ("\u0250-\u02ff\u0370-\u058f\u1f00-\u1fff\u2070-\u20ab\u20ad-\u2bff", _SANS),
}
_RUN = re.compile("|".join(f"(?P<{name}>[{signs}]+(?: [{signs}]+)*)" for name, (signs, _) in _SCRIPTS.items()))
_SYMBOL = re.compile("[\\u2300-\\u2bff\\U0001f000-\\U0001faff]")
# What the font for maths lacks is dropped, and an accent on it crashes XeTeX.
_NOT_MATHS = re.compile(
    r"[^ -~\xb1\xb7\xd7\xf7\u0391-\u03c9\u2026\u2100-\u214f\u2190-\u22ff\u27e8-\u27ff\U0001d400-\U0001d7ff]+"
)
_FROM_RIGHT = ("Hebrew", "Arabic")
_STYLES = {"strong": r"\bfseries", "em": r"\itshape"}
_ALIGNMENTS = {"": r"\raggedright", "center": r"\centering", "right": r"\raggedleft"}
_TICKS = {"x": "{[}x]", " ": "{[}~]"}
_LINE_LETTERS = 75
_DEEPEST_INDENT = r"0.5\linewidth"


def fragment(messages: Iterable[Message], title: str = "", longest_markdown: float = math.inf) -> str:
    parts = [_paragraph(_text(title), r"\large\bfseries")] if title else []
    for message, pieces in outlined(messages, longest_markdown):
        facts = " · ".join([wording.when(message), *[wording.SHARED["replaced"]] * message.replaced])
        byline = f"\\textbf{{{_text(message.author)}}} {{\\small {facts}}}" if message.author else ""
        parts += [f"\\medskip {byline}\\par\\nopagebreak\n", *map(_piece, pieces)]
    body = "".join(parts)
    fonts = "".join(_font(name) for name in _SCRIPTS if f"\\chat{name}{{" in body)
    return f"\\par\\begingroup\\parindent=0pt\\parskip=4pt\\raggedright\\frenchspacing\n{fonts}{body}\\endgroup\n"


def _font(script: str) -> str:
    """Defines the command for a run of that script. A template's own font is kept if it has the letter."""
    choice = ""
    for name in reversed(_SCRIPTS[script][1]):
        choice = rf"\IfFontExistsTF{{{name}}}{{\setfontfamily\chatFont{script}{{{name}}}[Script={script}]}}{{{choice}}}"
    opening, closing = (r"\beginR ", r"\endR") if script in _FROM_RIGHT else ("", "")
    return (
        rf"\def\chat{script}#1#2{{#2}}\ifdefined\XeTeXversion\def\chatFont{script}{{}}{choice}"
        r'\TeXXeTstate=1 \XeTeXlinebreaklocale "zh" '
        rf"\def\chat{script}#1#2{{{{\leavevmode\iffontchar\font#1 \else\chatFont{script}\fi{opening}#2{closing}}}}}\fi"
        "\n"
    )


def _piece(piece: Piece) -> str:
    inside = "".join(map(_piece, piece.inside))
    match piece.kind:
        case "markdown":
            return "".join(map(_block, piece.blocks))
        case "plain":
            return _lines(piece.text)
        case "code":
            return _lines(piece.text, r"\small\ttfamily")
        case "image":  # LaTeX can take one only from a file
            return _paragraph("Image", r"\small\itshape")
        case "steps":
            return _indented(inside)
    return _paragraph(_text(piece.text), r"\small\color{darkgray}") + (inside and _indented(inside))


def _block(node: Node, mark: str = "") -> str:
    """Lists are made by indenting, since LaTeX's own fail when they are nested deeply."""
    match node.kind:
        case "paragraph" | "heading":
            size = {"1": r"\Large", "2": r"\large"}.get(node.detail, "")
            style = (size + r"\bfseries") * (node.kind == "heading")
            if not node.rtl:
                return _paragraph(mark + _spans(node.inside), style)
            start = r"\leavevmode\ifnum\TeXXeTstate>0 \beginR\fi "
            return _paragraph(
                start + mark.replace(r"\llap", r"\mbox") + _spans(node.inside, True), style + r"\raggedleft"
            )
        case "listing":
            body = _lines(node.text, r"\small\ttfamily")
        case "quote":
            body = _indented("".join(map(_block, node.inside)), r"\color{darkgray}")
        case "list":
            body = _indented("".join(map(_item, prose.marks(node), node.inside)))
        case "table":
            body = _table(node)
        case _:
            body = "\\leavevmode\\hrulefill\\null\\par\n"
    return (mark and _paragraph(mark)) + body


def _item(mark: str, item: Node) -> str:
    shown = _TICKS.get(item.detail) or (mark if mark[0].isdigit() else r"\textbullet")
    first, *rest = item.inside or [Node("paragraph")]
    return _block(first, f"\\leavevmode\\llap{{{shown}\\enspace}}") + "".join(map(_block, rest))


def _table(table: Node) -> str:
    rows = [row.inside[:: -1 if table.rtl else 1] for row in table.inside]
    letters = [min(40, 3 + max(len(prose.plain(cell.inside)) for cell in cells)) for cells in zip(*rows, strict=True)]
    whole = max(_LINE_LETTERS, sum(letters) + 2 * len(letters))
    columns = "".join(
        rf">{{{_ALIGNMENTS[cell.detail or 'right' * table.rtl]}\arraybackslash}}p{{{count / whole:.3f}\linewidth}}"
        for cell, count in zip(rows[0], letters, strict=True)
    )
    head, *body = (" & ".join(f"{{{_spans(cell.inside)}}}" for cell in row) + " \\\\\n" for row in rows)
    start = f"\\begin{{longtable}}[{'r' if table.rtl else 'l'}]{{{columns}}}\n\\toprule\n{head}\\midrule\\endhead\n"
    return f"{start}{''.join(body)}\\bottomrule\n\\end{{longtable}}\n"


def _spans(nodes: Sequence[Node], from_right: bool = False, struck: bool = False) -> str:
    return "".join(_span(node, from_right, struck) for node in nodes)


def _span(node: Node, from_right: bool, struck: bool) -> str:
    match node.kind:
        case "text":
            return _struck(node.text) if struck else _text(node.text, from_right)
        case "code":
            return _from_left(f"\\texttt{{{_struck(node.text) if struck else _text(node.text)}}}", from_right)
        case "break":
            return "\\leavevmode\\newline\n"
        case "maths" | "display_maths":
            display = node.kind == "display_maths"
            if (formula := tex.formula(node.text, display)) is None:
                return _text(node.detail, from_right)
            formula = _NOT_MATHS.sub(lambda run: f"\\text{{{_text(run[0])}}}", formula)
            return f"\\[{formula}\\]" if display else _from_left(f"\\({formula}\\)", from_right)
    inside = _spans(node.inside, from_right, struck or node.kind == "del")
    if node.kind == "link":
        address = quote(node.text, safe="%/:?#@!&=+,;").translate({ord(sign): f"\\{sign}" for sign in "%#&"})
        return f"\\href{{{address}}}{{{inside}}}" if len(address) < 2000 else inside
    return f"{{{_STYLES[node.kind]} {inside}}}" if node.kind in _STYLES else inside


def _struck(text: str) -> str:
    return re.sub(r"[^ ]{1,30}", lambda word: f"\\sout{{\\mbox{{{_text(word[0])}}}}}\\allowbreak%\n{{}}", text)


def _from_left(body: str, needed: bool) -> str:
    return rf"\ifnum\TeXXeTstate>0 \beginL\fi{{}}{body}\ifnum\TeXXeTstate>0 \endL\fi{{}}" if needed else body


def _paragraph(body: str, style: str = "") -> str:
    return f"{{{style} {body}\\par}}\n" if style else f"{body}\\par\n"


def _indented(body: str, style: str = "") -> str:
    return f"{{\\ifdim\\leftskip<{_DEEPEST_INDENT}\\advance\\leftskip 2em\\fi{style}\n{body}}}\n"


def _lines(text: str, style: str = "") -> str:
    """Unlike a verbatim environment, this wraps long lines, and nothing within can end it."""
    lines = (_SPACES.sub(lambda spaces: "~" * len(spaces[0]), _text(line)) for line in text.expandtabs(4).splitlines())
    return _paragraph("\\par\\parskip=0pt\n".join(line or "~" for line in lines), style or r"\relax")


def _text(text: str, from_right: bool = False) -> str:
    if text.isascii() and not from_right:
        return _escaped(text)
    text, parts, done = _SYMBOL.sub(_named, text), [], 0
    for run in _RUN.finditer(text):
        shown = f"\\chat{run.lastgroup}{{{ord(run[0][0])}}}{{{_escaped(run[0])}}}"
        shown = _from_left(shown, from_right and run.lastgroup not in _FROM_RIGHT)
        parts += [_latin(text[done : run.start()], from_right), shown]
        done = run.end()
    return "".join([*parts, _latin(text[done:], from_right)])


def _named(symbol: re.Match[str]) -> str:
    """No font that XeTeX can use has emoji, and a tick or a cross may be all that a cell says."""
    sign = symbol[0]
    return f"[{unicodedata.name(sign, 'emoji').lower()}]" if unicodedata.east_asian_width(sign) == "W" else sign


def _latin(text: str, from_right: bool) -> str:
    """XeTeX does not order the two directions by itself."""
    if not from_right or not (words := re.search(r"[$\w](?:.*[\w%])?", text)):
        return _escaped(text)
    return _escaped(text[: words.start()]) + _from_left(_escaped(words[0]), True) + _escaped(text[words.end() :])


def _escaped(text: str) -> str:
    pieces = _PIECE.findall(text) if len(text) > 30 else [text]
    return "\\allowbreak%\n{}".join(_LIGATURE.sub(r"\1{}", piece.translate(_ESCAPES)) for piece in pieces)
