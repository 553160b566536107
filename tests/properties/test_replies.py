"""A reply reads the same in every saved form. js/test/replies.test.ts holds the view to the same examples."""

import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup, NavigableString
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from notebook_chat.conversation import wording
from notebook_chat.conversation.messages import Charge, Message
from notebook_chat.conversation.parts import Text
from notebook_chat.storage import html, latex, markdown

EXAMPLES = json.loads((Path(__file__).parents[1] / "fixtures/replies.json").read_bytes())
each_example = pytest.mark.parametrize("example", EXAMPLES["replies"], ids=lambda example: example["name"])
# It stands for GitHub and Jupyter: it takes HTML as HTML, and knows none of our rules.
OTHER_READER = MarkdownIt("js-default", {"html": True}).use(dollarmath_plugin, double_inline=True)
BITS = [
    *("<img src=x>", "<script>", "![a](http://h/)", "![a]", "[a]: http://h/", "[a](javascript:x)", "[b](", ")", "!"),
    *("\\input{x}", "^^5cinput", "\\text{", "{", "}", "%", "#", "\\", "$", "$$", "\\(", "\\)", "\\[", "\\]", "&#10;"),
    *(
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "`",
        "```",
        "~~",
        "*",
        "**",
        "- ",
        "> ",
        "|",
        "\\|",
        "\n|-|\n",
        "<br>",
        "x",
        "结",
    ),
]
hostile = st.lists(st.sampled_from(BITS), max_size=20).map("".join)


def reply(text, role="persona"):
    return [Message(role=role, parts=[Text(text=text, pictures=EXAMPLES["pictures"])])]


def reading(node):
    """Its text as it is, within the tags that carry meaning. A block that runs from the right says so."""
    if isinstance(node, NavigableString):
        return str(node)
    tag, classes, inside = node.name, node.get("class", []), "".join(map(reading, node.children))
    if "mathjax_process" in classes:
        source = node.annotation.text
        return f"<math{' display' * source.startswith('$$')}>{' '.join(source[2:-2].split())}</math>"
    if "math" in classes:
        return f"<math{' display' * (tag == 'div')}>{inside.strip()}</math>"
    if tag in ("br", "hr", "img"):
        return f"<img {node['alt']}>" if tag == "img" else f"<{tag}>"
    if tag == "pre":
        return f"<pre>{node.text}</pre>"
    if tag == "a":
        return f"<a {node['href']}>{inside}</a>"
    if re.fullmatch(r"p|h\d|[uo]l|blockquote|table|t[hd]", tag):
        sides = [each["dir"] for each in (node, *node.parents) if each.has_attr("dir")]
        start = f" {node.get('start', 1)}" * (tag == "ol")
        return f"<{tag}{start}{' rtl' * (sides[:1] == ['rtl'])}>{inside}</{tag}>"
    tag = "del" if tag == "s" else tag
    kept = tag in ("li", "tr", "strong", "em", "del", "code") or (tag == "span" and node.has_attr("dir"))
    return f"<{tag}>{inside}</{tag}>" if kept else inside


def read(page):
    return reading(BeautifulSoup(page, "html.parser")).strip()


@each_example
def test_html_reads_as_the_view_does_also_within_nbconvert_s_markdown(example):
    page = html.fragment(reply(example["text"]))
    assert read(page) == read(OTHER_READER.render(page)) == example["reads"]


@each_example
def test_markdown_reads_so_to_another_reader(example):
    def loosely(reads):
        """Without what Markdown cannot say: the direction of inner blocks, and the spacing of items and formulas."""
        reads = reads.replace("☑", "[x]").replace("☐", "[ ]").replace("\\vert{}", "|")
        return re.sub(r" rtl|</?span>|</?p( rtl)?>|(?<=>)\n+|\n+(?=<)", "", reads)

    document = markdown.document(reply(example["text"]), "Title").partition("---")[2]
    assert loosely(read(OTHER_READER.render(document))) == loosely(example["reads"])
    assert ('dir="rtl"' in document) == (" rtl>" in example["reads"])


@each_example
def test_latex_has_every_word_and_formula(example):
    page = latex.fragment(reply(example["text"])).replace("\\allowbreak%\n{}", "")
    for word in re.findall(r"\d+|[^\W\d_]+", re.sub(r"<[^>]*>", " ", example["reads"])):
        assert word in page
    for display, tex in re.findall(r"<math( display)?>(.*?)</math>", example["reads"]):
        assert (f"\\[{tex}\\]" if display else f"\\({tex}\\)") in page


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        (r"a \\ *b", r"\begin{gathered}a \\ {}*b\end{gathered}"),
        (r"\bar{é} ≤ β", r"\bar{\text{é}} ≤ β"),
        (r"x^\frac12 + y'^2_\min", r"x^{\frac12 }+ y'^2_{\min}"),
        (r"\mathbb{R^2}^3 - x²", r"\mathbb{R^2}{}^3 - x^{2}"),
        (r"\sum\limits_i \sqrt[3]{\left[x\right]}", r"\sum\limits_i \sqrt[{3}]{\left[x\right]}"),
        (r"\begin{array}{l|r} \hline a & b \\[2pt] \end{array}",) * 2,
        (r"\begin{cases} a & b & c \end{cases}", None),
        (r"\begin{array}{c} a & b \end{array}", None),
        (r"\begin{matrix}" + "1&" * 10 + r"1\end{matrix}", None),
        (r"\text{\alpha}", None),
        (r"\not\ldots", None),
        (r"\phantom{" * 30 + "x" + "}" * 30, None),
        (r"\href{http://h/}{x}", None),
    ],
)
def test_a_formula_that_would_stop_latex_is_respelled_or_shown_as_its_source(written, sent):
    page = latex.fragment(reply(f"$${written}$$"))
    assert f"\\[{sent}\\]" in page if sent else "\\[" not in page and "\\$\\$" in page


def test_figures_read_as_they_do_live():
    def charged(amount):
        return wording.charged(Charge(amount=amount, unit="credits"))

    for name, words in {"durations": wording.duration, "dollars": wording.dollars, "charges": charged}.items():
        assert [[figure, words(figure)] for figure, _ in EXAMPLES[name]] == EXAMPLES[name]


@given(hostile, st.sampled_from(["persona", "person"]))
def test_any_text_stays_text(text, role):
    messages = reply(text, role)
    cells = [cell["source"] for cell in json.loads(markdown.notebook(messages, text))["cells"]]
    for source in (html.fragment(messages), markdown.document(messages, text), *cells):
        page = BeautifulSoup(OTHER_READER.render(source), "html.parser")
        assert not page.select("img, script, a:not([href^=http])")
    commands = re.findall(r"\\[A-Za-z]+|\\.|\^\^|[{}]", latex.fragment(messages, text))
    assert not {"\\input", "^^"} & {*commands}
    assert commands.count("{") == commands.count("}")


@pytest.mark.parametrize(
    "text",
    [
        "$$\n" + "x^{" * 9000 + "}" * 9000 + "\n$$",
        "$$\n" + "(" * 40_000 + "x\n$$",
        r"$\def\a{{{{{{{{{{{{{{{{{{{{\a}}}}}}}}}}}}}}}}}}}}\a x$",
        "*" * 3000 + "x" + "*" * 3000,
        "> - " * 30 + "x",
    ],
    ids=["formula", "brackets", "macro", "marks", "blocks"],
)
def test_deep_nesting_is_saved_with_its_text(text):
    messages = reply(text)
    assert "x" in BeautifulSoup(html.fragment(messages), "html.parser").text
    assert "x" in markdown.document(messages, "")
    assert latex.fragment(messages).endswith("\\endgroup\n")
