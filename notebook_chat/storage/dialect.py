"""Markdown as agents write it: GitHub's, with maths, and with HTML as text. js/src/markdown/lexer.ts reads the same.

tests/fixtures/replies.json holds the examples on which the two must agree.
"""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token

# A price has a space before the next dollar sign, or a digit after it: "$5 to $10", "$5-$10". A name after it makes
# it code, "$a+$b" or "df$a$b", unless that is an ending, "$(n+1)$th", or follows a symbol, "$\mu$m" or "$k$NN".
_INLINE_MATHS = re.compile(
    r"\$(?![\s$]|[\d.,]+ [a-z]{2})((?:\\.|[^\\$`\n]){1,1000})(?<![\s(\[/])\$(?!(?!(?:st|nd|rd|th|s)\b)[\w{(])"
    r"|\$((?:[\\^]|_\d)[^\s$`]{0,80}|(?<![\w)\]]\$)[A-Za-z])\$(?=[A-Za-z])"
    r"|\\\(([^`]{1,1000}?)\\\)",
    re.ASCII,
)
# Without a sign of maths, "\[1\]" is a pair of escaped brackets.
_DISPLAY_MATHS = re.compile(r"\$\$([^$`]{1,4000})\$\$|\\\[(?=\s|[^\]]{0,200}(?:[=^_]|\\[a-z]))([^`]{1,4000}?)\\\]")
_MATHS_OPENS = re.compile(r"(?:\$\$|\\\[)(?= *\n|\\begin)")
_MATHS_CLOSES = re.compile(r"\$\$|\\\]")

# Scripts that put no space between words: Thai, Lao, Burmese, Khmer, Korean, Chinese and Japanese.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u2fff\u3001-\ud7ff\uf900-\ufaff\uff00-\uffef]|[\U00020000-\U0003ffff]"
)
_ADDRESS_STARTS = r"(?<![A-Za-z])(?i:https?)://|(?<![^\s*_~(])www\."
_ADDRESS = re.compile(rf"(?:{_ADDRESS_STARTS})[^\W_][^\s<\u3000-\u303f\uff00-\uff65]*")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[\w-]*[A-Za-z](?![\w-])", re.ASCII)
_SIGN = re.compile(r"[\n\\`*_~\[\]<&$!]")
_SIGN_OR_ADDRESS = re.compile(rf"{_SIGN.pattern}|{_ADDRESS_STARTS}|(?a:{_EMAIL.pattern})")  # ten times as slow
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

_TABLE = re.compile(
    r"^.*\n(?=.*\|)[ \t>]*+(\|? *+:?-+:? *+(?:\| *+:?-+:? *+)*\|?) *$(?:\n(?![ \t>]*$).*)*", re.MULTILINE
)
_PIPE = re.compile(r"\\.|\|")
_KEEPS_PIPES = re.compile(rf"\\\||(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|{_INLINE_MATHS.pattern}", re.ASCII)
_HELD_PIPE = "\0"  # the parser has replaced any that the text had


def tokens(text: str) -> list[Token]:
    return _parser().parse(text)


def blocks(text: str) -> list[Token]:
    """Much quicker, since it leaves the text within them unread."""
    return _parser().parse(text, {"blocks_only": True})


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default").disable(["linkify", "replacements", "smartquotes", "text_join"])
    parser.core.ruler.at("block", _read_blocks)
    parser.core.ruler.at("inline", _read_spans)
    parser.block.ruler.before("table", "maths", _maths_block, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.after("text", "maths", _maths)
    for rule in (_line_break, _bare_address):
        parser.inline.ruler.push(rule.__name__, rule)
    return parser


class _Parser(MarkdownIt):
    """Addresses stay as they were written. Whoever shows them decides which become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


class _Spans(StateInline):
    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        # CommonMark wants a space after "**结论：**", which such a script never has.
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before, after = self.src[start - 1 : start] or " ", self.src[end : end + 1] or " "
        if canSplitWord and _UNSPACED.search(before + after):
            return Scanned(not after.isspace(), not before.isspace(), scanned.length)
        return scanned


def _read_blocks(state: StateCore) -> None:
    source = _TABLE.sub(_with_pipes_held, state.src) if "|" in state.src else state.src
    state.md.block.parse(source, state.md, state.env, state.tokens)
    if _HELD_PIPE in source:
        for token in state.tokens:
            token.content, token.info = token.content.replace(_HELD_PIPE, "|"), token.info.replace(_HELD_PIPE, "|")


def _with_pipes_held(table: re.Match[str]) -> str:
    columns = table[1].strip("|").count("|") + 1
    return "\n".join(_fitted(row, columns) for row in table[0].split("\n"))


def _fitted(row: str, columns: int) -> str:
    """Surplus cells would be dropped. So pipes in code and formulas stop dividing, and then the last ones do."""
    if row.count("|") < columns or len(_dividers(row)) < columns:
        return row
    row = _KEEPS_PIPES.sub(lambda span: _PIPE.sub(lambda m: _HELD_PIPE if m[0] == "|" else m[0], span[0]), row)
    letters = list(row)
    for at in _dividers(row)[columns - 1 :]:
        letters[at] = _HELD_PIPE
    return "".join(letters)


def _dividers(row: str) -> list[int]:
    edges = (len(row) - len(row.lstrip(" \t>")), len(row.rstrip()) - 1)
    return [pipe.start() for pipe in _PIPE.finditer(row) if pipe[0] == "|" and pipe.start() not in edges]


def _maths_block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Lines of a formula may look like a list or a heading, so it is a block, which a blank line ends at the latest."""
    if not _MATHS_OPENS.match(state.src, state.bMarks[first] + state.tShift[first]):
        return False
    if silent:
        return True
    lines = list(_lines_of_formula(state, first, end))
    source, state.line = "\n".join(lines), first + len(lines)
    close = _MATHS_CLOSES.search(source, 2)
    token = state.push("maths_block", "", 0)
    token.content, token.info = (source[2 : close.start()], source[: close.end()]) if close else ("", source)
    if rest := source[len(token.info) :].strip():
        state.push("paragraph_open", "p", 1)
        state.push("inline", "", 0).content = rest
        state.push("paragraph_close", "p", -1)
    return True


def _lines_of_formula(state: StateBlock, first: int, end: int) -> Iterator[str]:
    for number in range(first, end):
        if number > first and (state.isEmpty(number) or state.sCount[number] < state.blkIndent):
            return
        yield (line := state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]])
        if _MATHS_CLOSES.search(line, 2 * (number == first)):
            return


def _read_spans(state: StateCore) -> None:
    """Most cells and items hold no mark at all. They get no children, and their content is their text."""
    if state.env.get("blocks_only"):
        return
    for token in state.tokens:
        if token.type != "inline":
            continue
        text = token.content
        stop = _SIGN_OR_ADDRESS if "://" in text or "www." in text or "@" in text else _SIGN
        if stop.search(text):
            token.children = []
            spans = _Spans(text, state.md, {**state.env, "stop": stop}, token.children)
            state.md.inline.tokenize(spans)
            for rule in state.md.inline.ruler2.getRules(""):
                rule(spans)


def _text(state: StateInline, silent: bool) -> bool:
    """Unlike the parser's own rule, it stops before a bare address, and passes the signs that mean nothing here."""
    special = state.env["stop"].search(state.src, state.pos, state.posMax)
    end = special.start() if special else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _maths(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    inline = _INLINE_MATHS.match(state.src, state.pos, state.posMax)
    if not (match := inline or _DISPLAY_MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths" if inline else "display_maths", "", 0)
        token.content, token.info = match[match.lastindex or 0], match[0]
    state.pos = match.end()
    return True


def _line_break(state: StateInline, silent: bool) -> bool:
    """The only way to break a line in a table."""
    if not (match := _BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


def _bare_address(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel:  # within a link's label it is text
        return False
    if match := _ADDRESS.match(state.src, state.pos, state.posMax):
        text = match[0]
        unopened = text.count(")") - text.count("(")
        end = len(text)
        while text[end - 1] in "?!.,:;*_'\"~" or (text[end - 1] == ")" and (unopened := unopened - 1) >= 0):
            end -= 1
        text = text[:end]
        address = f"http://{text}" if text.startswith("www.") else text
    elif match := _EMAIL.match(state.src, state.pos, state.posMax):
        text, address = match[0], f"mailto:{match[0]}"
    else:
        return False
    state.push("link_open", "a", 1).attrs = {"href": address}
    state.push("text", "", 0).content = text
    state.push("link_close", "a", -1)
    state.pos += len(text)
    return True
