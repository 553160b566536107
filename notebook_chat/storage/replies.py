"""The output that a `%%chat` cell keeps. It holds what the chat's own saved transcript would show of the replies."""

from collections.abc import Sequence
from html import escape

from ..conversation.messages import Message
from . import html, latex, pages, results

_ELEMENT = "notebook-chat-replies"  # js/src/replies.tsx


def bundle(replies: Sequence[Message], remark: str, cell: str | None, *, full: bool, revives: bool) -> dict[str, str]:
    """With `revives`, a page that has the chat open draws the replies themselves in place of this copy."""
    copies = [pages.bounded(reply if full else results.without_results(reply)) for reply in replies]
    body = html.fragment(copies, longest_markdown=pages.LONGEST_MARKDOWN)
    if revives:
        ids = escape(" ".join(reply.id for reply in replies))
        body = f'<div><{_ELEMENT} data-replies="{ids}" data-cell="{escape(cell or "")}">{body}</{_ELEMENT}></div>'
    lines = [f"{reply.author}: {reply.text}" for reply in replies]
    return {
        "text/html": f"{body}<p><i>{escape(remark)}</i></p>" if remark else body,
        "text/latex": latex.fragment(copies, longest_markdown=pages.LONGEST_MARKDOWN),
        "text/plain": "\n\n".join(filter(None, [*lines, remark])),
    }
