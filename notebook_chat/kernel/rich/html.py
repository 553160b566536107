"""HTML as its reader would see it: text for an agent, and markup for a card, without what is hidden or would load."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from turbohtml import Document, Element, Markdown, Text, parse
from turbohtml.cssom import StyleDeclaration, StyleSheet, computed_style

from ...conversation.parts import Image
from .texts import brief, quoted, some

_MOST_ROWS = 2_000
_MOST_COLUMNS = 500  # that one cell may span
_MOST_SEARCHES = 200  # for the elements that style rules mean
_MOST_WORDS = 60
_COLOURS = ("color", "background-color")
_KEPT_ATTRIBUTES = {"colspan", "rowspan", "href", "start", *(f"data-{name}" for name in _COLOURS)}
_EMBEDDED = {
    "img": "An image{}, not loaded",
    "iframe": "An embedded page{}, not loaded",
    "object": "An embedded object{}, not loaded",
    "embed": "An embedded object{}, not loaded",
    "audio": "Audio{}, which plays only in a cell",
    "video": "A video{}, which plays only in a cell",
    "canvas": "A canvas{}, which is drawn only in a cell",
}
_INLINE_IMAGE = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,\s*([A-Za-z0-9+/=\s]+)")
_GAP = re.compile(r"(^```.*?^```)|\n\s*\n", re.S | re.M)  # other than within code
_ID = re.compile(r"#[\w-]+")


@dataclass
class Page:
    text: str = ""
    markup: str = ""
    images: list[Image] = field(default_factory=list)
    scripted: bool = False
    has_table: bool = False
    coloured: bool = False


def read(html: str) -> Page:
    document, page = parse(html), Page()
    page.scripted = document.select_one("script:not([type$=json])") is not None
    for table in document.select("table"):
        page.has_table = True
        _bound(table)
    page.coloured = _apply_styles(document)
    document.remove("script, style, template, noscript, head, [hidden], input[type=hidden]")
    for element in document.select(", ".join([*_EMBEDDED, "svg", "progress", "meter", "input", "select"])):
        element.replace_with(Text(_stand_in(element, page.images)))
    for element in document.select("*"):
        for name in [name for name in element.attrs if name not in _KEPT_ATTRIBUTES]:
            del element.attrs[name]
    body = document.select_one("body") or document
    page.markup = body.inner_html.strip()
    page.text = _as_text(document)
    return page


def words_of_drawing(svg: Element | Document) -> str:
    labels = [quoted(words) for label in svg.select("text, foreignObject") if (words := label.text.strip())]
    return "An SVG drawing" + (f", with the words {some(labels, _MOST_WORDS)}" if labels else "")


def _bound(table: Element) -> None:
    rows = table.select(":scope > * > tr")
    if cut := rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2]:
        cut[0].set_inner_html(f"<td>… {len(cut):,} rows cut …</td>")
        for row in cut[1:]:
            row.extract()
    for cell in table.select("[colspan], [rowspan]"):
        for name, most in (("colspan", _MOST_COLUMNS), ("rowspan", len(rows))):
            if (span := cell.attr(name) or "").isdecimal() and int(span[:9]) > most:
                cell.attrs[name] = str(most)


def _apply_styles(document: Document) -> bool:
    """Removes what is hidden, and keeps the colours that single out table cells. Returns whether there are any."""
    hidden, coloured = [], False
    for element, style, own in _styled(document):
        if style.get("display") == "none":
            hidden.append(element)
        for name in _COLOURS if own and element.tag in ("td", "th") else ():
            if colour := style.get(name):
                element.attrs[f"data-{name}"], coloured = colour, True
    # Another rule may show it again, but working that out is slow.
    for element in [item for count, item in enumerate(hidden) if count >= _MOST_SEARCHES or _is_hidden(item)]:
        element.extract()
    return coloured


def _is_hidden(element: Element) -> bool:
    return computed_style(element)["display"] == "none"


def _styled(document: Document) -> Iterator[tuple[Element, StyleDeclaration, bool]]:
    """Each element with a style of interest, and whether that was written for it alone."""
    by_id = {f"#{element.attr('id')}": element for element in document.select("[id]")}
    searches = 0
    for rule in (rule for sheet in document.select("style") for rule in StyleSheet(sheet.text).rules):
        selectors = [selector.strip() for selector in rule.selector_text.split(",")]
        if all(map(_ID.fullmatch, selectors)):  # pandas writes thousands of these
            yield from ((by_id[selector], rule.style, True) for selector in selectors if selector in by_id)
        elif rule.style.get("display") == "none" and (searches := searches + 1) <= _MOST_SEARCHES:
            with contextlib.suppress(ValueError):
                yield from ((element, rule.style, False) for element in document.select(rule.selector_text))
    for element in document.select("[style]"):
        yield element, StyleDeclaration.parse(element.attr("style") or ""), True


def _stand_in(element: Element, images: list[Image]) -> str:
    match element.tag:
        case "svg":
            return f"({words_of_drawing(element)}.)"
        case "progress" | "meter":
            return f"[{element.attr('value') or '?'} of {element.attr('max') or 1}]"
        case "input" if element.attr("type") in ("checkbox", "radio"):
            return "[x]" if element.checked else "[ ]"
        case "input" | "select":
            return f"[{element.field_value or ''}]"
    source = element.select_one("source") or element
    address = source.attr("src") or source.attr("data") or ""
    if element.tag == "img" and (inline := _INLINE_IMAGE.fullmatch(address)):
        images.append(Image(mime=inline[1], data="".join(inline[2].split())))
        return f"(Image {len(images)}, below.)"
    label = f" {quoted(alt)}" if (alt := element.attr("alt")) else ""
    place = f" at {brief(address, 200)}" if address and not address.startswith("data:") else ""
    return f"({_EMBEDDED[element.tag].format(label + place)}.)"


def _as_text(document: Document) -> str:
    for tag, mark in (("sup", "^"), ("sub", "_")):
        for element in document.select(tag):
            element.replace_with(Text(mark + (element.text if element.text.isalnum() else f"({element.text})")))
    for block in document.select(":is(td, th) :is(br, p, div, li, td, th)"):
        block.insert_before(Text(" "))
    for link in document.select(":is(td, th) a[href^=http]"):
        link.append(Text(f" ({link.attr('href')})"))
    options = Markdown(
        escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False), converters={"table": _table}
    )
    return _GAP.sub(lambda gap: gap[1] or "\n\n", document.to_markdown(options)).strip()


def _table(table: Element, _: str) -> str:
    """A cell that spans is repeated, so that each row and column can be read alone."""
    rows = [[re.sub(r"[ \t\r\n]+", " ", cell.strip()).replace("\xa0", " ") for cell in row] for row in table.rows()]
    lines = ["|" + "".join(f" {cell.replace('|', r'\|')} |" if cell else " |" for cell in row) for row in rows]
    if headings := len(table.select(":scope > thead > tr")):
        lines.insert(headings, "|" + "-|" * max(map(len, rows)))  # whole, since an agent may quote the table
    captions = [caption.text.strip() for caption in table.select(":scope > caption")]
    return "\n\n" + "\n".join([*captions, *lines]) + "\n\n"
