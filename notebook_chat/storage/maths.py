"""A formula from a reply, for formats that would otherwise have to trust it. One that fails is shown as its source."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
# The converter recurses in native code, where too deep a formula would end the kernel. A macro could hide the depth.
_MOST_NESTING = 400
_NESTS = "{([\\"
_DEFINES = re.compile(r"\\(?:[egx]?def|(?:future)?let|\w*command|\w*environment|Declare\w*)(?![A-Za-z])")
_COMMENT = re.compile(r"(\\.)|%.*")


@lru_cache(maxsize=256)
def mathml(tex: str, display: bool) -> str | None:
    if not tex.strip() or sum(map(tex.count, _NESTS)) > _MOST_NESTING or _DEFINES.search(tex):
        return None
    if display and "\\tag" in tex and "\\begin" not in tex:
        tex = f"\\begin{{equation}}{tex}\n\\end{{equation}}"
    try:
        return _CONVERTER.convert_with_local_state(tex, displaystyle=display)
    except LatexError:
        return None


def for_markdown(tex: str, display: bool) -> str | None:
    """Spaces mean nothing to TeX, and keep a reader that knows no maths from finding a tag or a link in it."""
    if not mathml(tex, display) or re.search(r"`|(?<!\\)\$", tex):
        return None
    return re.sub(r"<(?=[A-Za-z/!?])|\](?=\()", r"\g<0> ", one_line(tex))


def one_line(tex: str) -> str:
    line = " ".join(_COMMENT.sub(r"\1", tex).split())
    return line + " {}" * line.endswith("\\")
