"""A reply's Markdown as a tree that is safe to show, so that each format only has to spell it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

from markdown_it.token import Token

from ..limits import REPLY_PICTURES
from . import dialect

type Block = Literal["paragraph", "heading", "listing", "quote", "list", "item", "table", "row", "cell", "rule"]
type Span = Literal["text", "code", "strong", "em", "del", "break", "link", "picture", "maths", "display_maths"]

_OPENS: dict[str, Block | Span] = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "blockquote_open": "quote",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "table_open": "table",
    "tr_open": "row",
    "th_open": "cell",
    "td_open": "cell",
    "strong_open": "strong",
    "em_open": "em",
    "s_open": "del",
    "link_open": "link",
}
_DEEPEST = 120  # marks within marks that lie deeper are dropped, and their text is kept
_TASK = re.compile(r"\[([ xX])\] +(?=\S)")
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_NO_PATH = re.compile(r"$|#|//|(?!file:|sandbox:)[a-z][a-z\d+-]+:(?!\d)", re.IGNORECASE)
_PLACE_IN_FILE = re.compile(r"(?::\d+){1,2}$|#.*")
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RTL_LETTER = re.compile(f"[{_RTL}]")
_WORD = re.compile(rf"([{_RTL}]+)|[^\W\d_{_RTL}]+")


@dataclass(slots=True)
class Node:
    """`text` is the content of text, code and formulas, and the address of a link or a picture.

    `detail` is a heading's level, a listing's language, a list's first mark, an item's tick, a cell's alignment, a
    formula's source or a picture's label. A picture holds what to show where it cannot be.
    """

    kind: Block | Span
    text: str = ""
    detail: str = ""
    inside: "list[Node]" = field(default_factory=list)
    rtl: bool = False


def read(text: str, pictures: Mapping[str, str]) -> Sequence[Node]:
    """`pictures` has the data: address for each that the text names. Afterwards, every picture's address is one."""
    return _with_pictures(_tree(text), pictures) if "![" in text else _tree(text)


def pictures_named(text: str) -> list[str]:
    """The paths of those that are files, as often as each is shown."""
    return [node.text for node in _walk(_tree(text)) if node.kind == "picture" and is_path(node.text)]


def is_path(address: str) -> bool:
    return not _NO_PATH.match(address)


def path_of(address: str) -> str:
    """Agents also write "file:///data/a%20b.csv" and "model.py:12"."""
    path = re.sub(r"(?i)^(?:file:(?://)?|sandbox:)(?:/(?=[a-z]:))?", "", address)
    return unquote(_PLACE_IN_FILE.sub("", path))


def plain(nodes: Sequence[Node]) -> str:
    return "".join(node.text for node in _walk(nodes) if node.kind in ("text", "code", "maths"))


def marks(node: Node) -> Iterator[str]:
    """Those of a list's items."""
    first = node.detail[:-1]
    return (f"{int(first) + at}{node.detail[-1]}" if first else node.detail for at in range(len(node.inside)))


@lru_cache(maxsize=64)  # the newest page is written again after every turn, and in two formats
def _tree(text: str) -> list[Node]:
    builder = _Builder()
    builder.add(dialect.tokens(text))
    if _RTL_LETTER.search(text):
        for node in builder.root.inside:
            _direct(node)
    return builder.root.inside


class _Builder:
    def __init__(self) -> None:
        self.root = Node("quote")
        self._open = [self.root]  # a mark that has no node of its own repeats its parent
        self._pictures = 0

    def add(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            parent = self._open[-1]
            if token.nesting < 0:
                if (node := self._open.pop()).kind == "link" and node is not self._open[-1]:
                    self._open[-1].inside[-1:] = _link(node)
            elif token.nesting > 0:
                if (kind := _OPENS.get(token.type)) and len(self._open) < _DEEPEST:
                    parent.inside.append(parent := _opened(kind, token))
                self._open.append(parent)
            elif token.type == "inline":
                self._spans(token)
            elif token.type == "image":
                parent.inside += self._picture(str(token.attrs["src"]), token.content)
            elif token.type in ("text", "text_special") and parent.inside and parent.inside[-1].kind == "text":
                parent.inside[-1].text += token.content
            elif token.content or token.type != "text":
                parent.inside.append(_leaf(token))

    def _spans(self, token: Token) -> None:
        *_, outer, block = self._open
        if token.children:
            self.add(token.children)
        else:
            block.inside.append(Node("text", token.content))
        starts_item = outer.kind == "item" and len(outer.inside) == 1 and block.kind == "paragraph"
        if starts_item and (task := _TASK.match(token.content)) and block.inside[0].text.startswith(task[0]):
            outer.detail, block.inside[0].text = task[1].lower(), block.inside[0].text[task.end() :]

    def _picture(self, address: str, label: str) -> list[Node]:
        if _EMBEDDED.fullmatch(address):
            return [Node("picture", address, label, [Node("text", f"Image: {label}".removesuffix(": "))])]
        if _WEB.match(address):  # fetching it would tell its server whatever the address holds
            return [Node("link", address, inside=[Node("text", f"Image: {label or address}")])]
        if not is_path(address):
            return [Node("text", label or "Image")]
        self._pictures += 1
        named = _link(Node("link", address, inside=[Node("text", label or path_of(address))]))
        return [Node("picture", address, label, named)] if self._pictures <= REPLY_PICTURES else named


def _opened(kind: Block | Span, token: Token) -> Node:
    match kind:
        case "link":
            return Node(kind, str(token.attrs["href"]))
        case "heading":
            return Node(kind, detail=token.tag[1])
        case "list":
            return Node(kind, detail=f"{token.attrs.get('start', 1) if token.tag == 'ol' else ''}{token.markup}")
        case "cell":  # "left" is written by habit, also in tables that start on the right
            return Node(kind, detail=str(token.attrs.get("style", "")).removeprefix("text-align:").replace("left", ""))
    return Node(kind)


def _leaf(token: Token) -> Node:
    match token.type:
        case "code_inline":
            return Node("code", token.content)
        case "softbreak" | "hardbreak":
            return Node("break")
        case "fence" | "code_block":
            return Node("listing", token.content.removesuffix("\n"), "".join(token.info.split()[:1]))
        case "hr":
            return Node("rule")
        case "maths" | "display_maths":
            return Node("maths" if token.type == "maths" else "display_maths", token.content, token.info)
        case "maths_block":
            return Node("paragraph", inside=[Node("display_maths", token.content, token.info)])
    return Node("text", token.content)


def _link(node: Node) -> list[Node]:
    """Only the kernel can tell whether a file lies within the agent's folder, so here it is named and not linked."""
    if _WEB.match(node.text):
        return [node]
    path = path_of(node.text)
    if not is_path(node.text) or re.split(r"[/\\]", path.rstrip("/"))[-1] in plain(node.inside):
        return node.inside
    return [*node.inside, Node("text", f" ({path})")]


def _with_pictures(nodes: Sequence[Node], pictures: Mapping[str, str]) -> list[Node]:
    shown = []
    for node in nodes:
        if node.kind != "picture":
            shown.append(replace(node, inside=_with_pictures(node.inside, pictures)) if node.inside else node)
        elif source := pictures.get(node.text) if is_path(node.text) else node.text:
            shown.append(replace(node, text=source))
        else:
            shown += node.inside
    return shown


def _direct(node: Node) -> list[bool]:
    """A block runs from the right if its first word does, or most do. Returns that for each word, without code."""
    if node.kind == "text":
        return [bool(word) for word in _WORD.findall(re.sub(r"https?://\S+", "", node.text))]
    words = [word for each in node.inside if each.kind != "picture" for word in _direct(each)]
    node.rtl = bool(words) and (words[0] or 2 * sum(words) > len(words))
    return words


def _walk(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _walk(node.inside)
