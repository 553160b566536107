"""A formula from a reply, for LaTeX. TeX can read and write files, and stops at the first mistake, of which browsers
forgive many. So the formula is read here first, and one with an unknown command or an unsound shape is refused."""

import re
import unicodedata
from collections.abc import Container

from . import maths

# All of these are in nbconvert's template.
_SYMBOLS = """
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho varrho
    sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
    pm mp times div cdot ast star circ bullet oplus ominus otimes odot cap cup wedge vee land lor lnot neg le leq ge geq
    ne neq leqslant geqslant ll gg lesssim gtrsim approx sim simeq cong equiv propto asymp doteq triangleq prec succ
    preceq succeq perp parallel mid nmid in notin ni subset subseteq subsetneq supset supseteq colon to gets mapsto
    implies impliedby iff leftarrow rightarrow leftrightarrow Leftarrow Rightarrow Leftrightarrow longleftarrow
    longrightarrow Longleftarrow Longrightarrow Longleftrightarrow rightleftharpoons infty partial nabla forall exists
    nexists emptyset varnothing ell hbar Re Im aleph top bot dagger prime angle triangle therefore because vdash models
    dots ldots cdots vdots ddots checkmark bmod displaystyle textstyle scriptstyle
"""
_OPERATORS = """
    arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min
    Pr sec sin sinh sup tan tanh sum prod int iint iiint oint bigcup bigcap bigoplus bigotimes
"""
_DELIMITERS = "langle rangle lceil rceil lfloor rfloor lvert rvert lVert rVert vert Vert lbrace rbrace backslash"
_SIZES = "big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr"
_STYLES = """
    mod hat widehat tilde widetilde bar vec dot ddot check breve acute grave overrightarrow
    mathrm mathbf mathit mathsf mathtt mathbb mathcal mathfrak boldsymbol
"""
_WITH_ONE = "pmod boxed overline underline overbrace underbrace mathbin mathrel phantom"
_WITH_TWO = "frac dfrac tfrac cfrac binom dbinom tbinom overset underset stackrel"
_NEGATED = """
    = < > | in ni le leq ge geq approx sim simeq cong equiv perp parallel mid to exists
    subset subseteq supset supseteq rightarrow Rightarrow Leftrightarrow implies propto
"""
_KINDS = {
    f"\\{name}": kind
    for kind, names in {
        "symbol": _SYMBOLS,
        "sign": "quad qquad , : ; ! % & # $ _",
        "operator": _OPERATORS,
        "named": "operatorname operatorname* mathop",
        "delimiter": f"{_DELIMITERS} uparrow downarrow {{ }} |",
        "size": _SIZES,
        "style": _STYLES,
        "one": _WITH_ONE,
        "two": _WITH_TWO,
        "optional": "sqrt xrightarrow xleftarrow",
        "text": "text textbf textit textrm texttt textsf",
        "not": "not",
        "left": "left",
    }.items()
    for name in names.split()
} | {"\\": "sign", "{": "group", **dict.fromkeys("()[]<>/|.", "delimiter")}
_COLUMNS = {"aligned": 20, "gathered": 1, "cases": 2} | {f"{mark}matrix": 10 for mark in ("", *"pbBvV")}
# What browsers take, and LaTeX or its font does not.
_RESPELLED = {
    r"\\(begin|end)\{(?:align|split)\*?\}": r"\\\1{aligned}",
    r"\\(begin|end)\{(?:gather|equation)\*?\}": r"\\\1{gathered}",
    r"\\tag\{([\w.]+)\}": r"\\qquad(\1)",
    r"\\middle(?![A-Za-z])": " ",
    r"\\mathscr(?![A-Za-z])": r"\\mathcal",
    r"\\setminus(?![A-Za-z])": r"\\mathbin{\\backslash}",
}
_TOKEN = re.compile(
    r"(?:\\begin\{array\} ?\{[lcr| ]+\}|\\(?:begin|end)\{[A-Za-z]+\}|\\\\(?:\[-?\d{1,2}(?:\.\d+)?(?:pt|em|ex|mm)\])?"
    r"|\\operatorname\*|\\[^\W\d_]+|\\.|'+\^?|.) ?"
)
_CELL_ENDS = re.compile(r"&|\\\\.*|\\end\{.*")
_RAISED, _LOWERED = re.compile("[\xb2\xb3\xb9\u2070-\u207f]+"), re.compile("[\u2080-\u209c]+")
# unicode-math makes commands of these: radicals, primes and braces.
_ACTIVE = re.compile("[\u221a-\u221c\u2032-\u2037\u2057\u23b4-\u23e1\u27cc]")
_DEEPEST = 10  # TeX sets what some commands hold four times over, at each level


class _Unsound(Exception):
    pass


def formula(source: str, display: bool) -> str | None:
    tex = maths.one_line(source)
    if not maths.mathml(source, display) or not tex.isprintable():
        return None
    for pattern, replacement in _RESPELLED.items():
        tex = re.sub(pattern, replacement, tex)
    tex = _RAISED.sub(lambda signs: f"^{{{unicodedata.normalize('NFKC', signs[0])}}}", tex)
    tex = _LOWERED.sub(lambda signs: f"_{{{unicodedata.normalize('NFKC', signs[0])}}}", tex)
    for attempt in (tex, f"\\begin{{gathered}}{tex}\\end{{gathered}}"):
        try:
            return _Reader(attempt).until({""}, 0)
        except _Unsound:
            continue  # it may have lines of its own, which need an environment around them
    return None


def _require(sound: object) -> None:
    if not sound:
        raise _Unsound


class _Reader:
    """Each method takes a piece of the formula, and returns it as TeX should get it."""

    def __init__(self, tex: str) -> None:
        self._tokens = _TOKEN.findall(tex.strip())[::-1]

    def _peek(self) -> str:
        return self._tokens[-1].strip() if self._tokens else ""

    def _take(self) -> str:
        _require(self._tokens)
        return str(self._tokens.pop())

    def until(self, ends: Container[str], depth: int) -> str:
        """With no `ends`, as far as a cell of an environment goes."""
        pieces = []
        while not (self._peek() in ends if ends else _CELL_ENDS.fullmatch(self._peek())):
            kind = _KINDS.get(self._peek())
            atom = "" if self._peek().startswith(("^", "_", "'")) else self._atom(depth)
            if kind in ("operator", "named") and self._peek() in (r"\limits", r"\nolimits"):
                atom += self._take()
            scripts = self._scripts(depth)
            # TeX sees through these to the scripts within, and would count those twice.
            apart = scripts and kind in ("style", "group") and re.search("['^_]", atom)
            pieces += [atom, "{}" if apart else "", scripts]
        return "".join(pieces)

    def _scripts(self, depth: int) -> str:
        scripts, lowered = "", set()
        while (sign := self._peek()).startswith(("^", "_", "'")):
            _require((sign == "_") not in lowered)
            lowered.add(sign == "_")
            scripts += self._take() + ("" if sign.endswith("'") else self._argument(depth))
        return scripts

    def _argument(self, depth: int) -> str:
        bare = re.fullmatch("[{*A-Za-z0-9]", self._peek())
        atom = self._atom(depth)
        return atom if bare else f"{{{atom}}}"

    def _atom(self, depth: int) -> str:
        _require((depth := depth + 1) <= _DEEPEST)
        name, tex = self._peek(), self._take()
        match _KINDS.get(name):
            case "group":
                return tex + self.until({"}"}, depth) + self._take()
            case "style":
                _require(not re.match(r"\{ ?['^_}]", styled := self._argument(depth - 1)))
                return tex + styled
            case "one" | "named":
                return tex + self._argument(depth - 1)
            case "two":
                return tex + self._argument(depth - 1) + self._argument(depth - 1)
            case "optional":
                if self._peek() == "[":
                    tex += f"{self._take()}{{{self.until({']'}, depth)}}}{self._take()}"
                return tex + self._argument(depth - 1)
            case "size":
                return tex + self._delimiter()
            case "left":
                return tex + self._delimiter() + self.until({r"\right"}, depth) + self._take() + self._delimiter()
            case "not":
                _require(self._peek().removeprefix("\\") in _NEGATED.split())
                return tex + self._take()
            case "text":
                _require(self._peek() == "{")
                return tex + self._words(depth)
            case None if name.startswith(r"\begin{"):
                return tex + self._environment(name, depth)
            case None:
                _require(_is_plain(name))
        return tex

    def _delimiter(self) -> str:
        _require(_KINDS.get(self._peek()) == "delimiter")
        return self._take()

    def _words(self, depth: int) -> str:
        _require(depth <= _DEEPEST)
        tex = self._take()
        while (name := self._peek()) != "}":
            if name == "{":
                tex += self._words(depth + 1)
            else:
                _require(re.fullmatch(r"'+|\\[{}]|[^\\^_&#$]", name) or _KINDS.get(name) == "sign")
                tex += self._take()
        return tex + self._take()

    def _environment(self, opening: str, depth: int) -> str:
        name, _, layout = opening.removeprefix(r"\begin{").partition("}")
        columns = len(re.findall("[lcr]", layout)) if layout else _COLUMNS.get(name, 0)
        tex, column = "", 1
        while True:
            _require(column <= columns)
            while layout and column == 1 and self._peek() == r"\hline":
                tex += self._take()
            guard = "{}" if self._peek() in ("[", "*") else ""  # or it would be an option of what came before
            tex += guard + self.until((), depth)
            end, tex = self._peek(), tex + self._take()
            if end.startswith(r"\end"):
                _require(end == f"\\end{{{name}}}")
                return tex
            column = column + 1 if end == "&" else 1


def _is_plain(sign: str) -> bool:
    if len(sign) != 1 or sign in "}^_'&#$" or _ACTIVE.match(sign):
        return False
    return unicodedata.category(sign) not in ("Mn", "Me", "Lm")
