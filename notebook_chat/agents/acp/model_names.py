"""Makes a model's name fit for a footer."""

import re

PLACEHOLDERS = ("", "default", "auto")

_FAMILIES = re.compile(r"(claude|gpt|gemini)-[a-z\d.-]+")


def readable(model: str, listed_name: str = "") -> str:
    """Claude Opus 4.5, for claude-opus-4-5-20251101. An id of a family that we do not know stays as it is."""
    name = listed_name.rpartition("/")[2].removesuffix(" (latest)")
    if name[:1].isupper():
        return name
    bare = re.sub(r"-\d{8}$|-customtools$|\[.*\]$", "", model.rpartition("/")[2])
    if not _FAMILIES.fullmatch(bare):
        return name or model
    if bare.startswith("claude"):
        bare = re.sub(r"(?<=-\d)-(?=\d\b)", ".", bare)
    return " ".join(word.capitalize() for word in bare.split("-")).replace("Gpt ", "GPT-")
