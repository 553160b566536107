"""Who a message is for."""

import re
from collections.abc import Iterable, Sequence

# These patterns also run in the browser, so they keep to the syntax that Python and JavaScript share.
CODE = r"```[\s\S]*?(?:```|$)|~~~[\s\S]*?(?:~~~|$)|``[^\n]+?``|`[^`\n]+`"
WORD_START = r"(?<![^\s(\[,;，。、：（])"
_NAME_END = r"(?![A-Za-z0-9_À-ɏ/(@]|[.-][A-Za-z0-9])"
_COMMAND = re.compile(r"/([\w$:.-]+)(?:\s|$)")


def mention_pattern(names: Iterable[str]) -> str:
    """Matches code, to skip it, or a mention with the name in group 1. Use it ignoring case."""
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    choices = "|".join(re.escape(name) for name in longest_first) or "(?!)"
    return f"{CODE}|{WORD_START}@({choices}){_NAME_END}"


def mentions(text: str, names: Sequence[str]) -> list[str]:
    """The names that `text` mentions, in order, each once."""
    if "@" not in text:
        return []
    spelling = {name.casefold(): name for name in names}
    found = (match[1].casefold() for match in re.finditer(mention_pattern(names), text, re.I) if match[1])
    return list(dict.fromkeys(spelling[name] for name in found if name in spelling))


def readdressed(text: str, names: Sequence[str], before: str, to: Sequence[str]) -> list[str]:
    """Whom an edit of `before`, which was for `to`, sends it to instead. Nobody, if it leaves the mentions alone."""
    held, mentioned = mentions(before, names), mentions(text, names)
    data = set(held) - {*to, *address(text, names)[0]}  # within the text, where they did not route it before
    return [] if mentioned == held else [name for name in mentioned if name not in data]


def recipients(text: str, names: Sequence[str], active: str | None, *, picked: bool, mention_only: bool) -> list[str]:
    """Mentions win. Otherwise the active persona answers, but among several people only if picked."""
    if mentioned := mentions(text, names):
        return mentioned
    return [active] if active and (picked or not mention_only) else []


def address(text: str, names: Sequence[str]) -> tuple[list[str], str]:
    """The names that `text` starts by mentioning, and the rest of it."""
    # "@Claude's" is part of a sentence, and the next line may be indented code.
    pattern, rest = rf"(?:{mention_pattern(names)})(?!['’])[ \t,:]*(?:\s*\n)?", text
    while rest.lstrip().startswith("@") and (match := re.match(pattern, rest.lstrip(), re.I)):
        rest = match.string[match.end() :]
    return mentions(text[: len(text) - len(rest)], names), rest


def without_address(text: str, names: Sequence[str]) -> str:
    """Some agents would read the mentions as file names."""
    rest = address(text, names)[1] if "@" in text else text
    return rest if rest.strip() else text


def is_command(text: str, commands: Sequence[str]) -> bool:
    """Whether `text` is a slash command. Until the agent has listed its own, its form decides."""
    match = _COMMAND.match(text.lstrip())
    return bool(match and (not commands or any(match[1] == name.split(" ")[0] for name in commands)))
