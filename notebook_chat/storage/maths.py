"""A formula from a reply, for formats that would otherwise have to trust it. One that fails is shown as its source."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
# The converter recurses in native code, where too deep a formula would end the kernel. A macro could hide the depth.
_MOST_NESTING = 400
_DEFINES = re.compile(r"\\(?:[egx]?def|(?:future)?let|\w*command|\w*environment|Declare\w*)(?![A-Za-z])")
_COMMENT = re.compile(r"(\\.)|%.*")
_COMMAND = re.compile(r"\\(?:begin|end)\{([a-zA-Z]+)\*?\}|\\([^\W\d_]+)|\\[\\{}|,:;!%&#$_ ]|([\\#$]|\^\^)")
_DISPLAYS = re.compile(r"\\(begin|end)\{(align|gather|equation|split)\*?\}")
_WITHIN_DISPLAY = {"align": "aligned", "split": "aligned", "gather": "gathered", "equation": "gathered"}
# What browsers take, and LaTeX or its font does not.
_RESPELLED = {
    r"\\tag\{([\w.]+)\}": r"\\qquad(\1)",
    r"(?<=[_^]) ?(\\[A-Za-z]+(?:\{[^{}]*\})++(?!\{)|\\(?:min|max|sup|inf)(?![A-Za-z]))": r"{\1}",
    r"\\middle(?![A-Za-z])": " ",
    r"\\setminus(?![A-Za-z])": r"\\mathbin{\\backslash}",
}
_ENVIRONMENTS = "aligned gathered array cases matrix pmatrix bmatrix Bmatrix vmatrix Vmatrix"
# TeX can read and write files, so a formula reaches it only if it keeps to these, which nbconvert's template has.
_COMMANDS = """
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho varrho
    sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
    arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min
    Pr sec sin sinh sup tan tanh operatorname bmod pmod mod sum prod int iint iiint oint bigcup bigcap bigoplus
    bigotimes limits nolimits frac dfrac tfrac cfrac binom dbinom tbinom sqrt overset underset stackrel boxed
    hat widehat tilde widetilde bar overline underline vec dot ddot check breve acute grave overbrace underbrace
    overrightarrow xrightarrow xleftarrow text textbf textit textrm texttt textsf mathrm mathbf mathit mathsf mathtt
    mathbb mathcal mathscr mathfrak boldsymbol displaystyle textstyle scriptstyle mathop mathbin mathrel left right
    big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr langle rangle lceil rceil lfloor rfloor lvert
    rvert lVert rVert vert Vert lbrace rbrace backslash quad qquad phantom hline pm mp times div cdot ast star circ
    bullet oplus ominus otimes odot cap cup wedge vee land lor lnot neg le leq ge geq ne neq leqslant geqslant
    ll gg lesssim gtrsim approx sim simeq cong equiv propto asymp doteq triangleq prec succ preceq succeq perp parallel
    mid nmid in notin ni subset subseteq subsetneq supset supseteq not colon to gets mapsto implies impliedby iff
    leftarrow rightarrow leftrightarrow Leftarrow Rightarrow Leftrightarrow longleftarrow longrightarrow Longleftarrow
    Longrightarrow Longleftrightarrow uparrow downarrow rightleftharpoons infty partial nabla forall exists nexists
    emptyset varnothing ell hbar Re Im aleph top bot dagger prime angle triangle therefore because vdash models dots
    ldots cdots vdots ddots checkmark
"""
_KNOWN = frozenset(["", *_ENVIRONMENTS.split(), *_COMMANDS.split()])


@lru_cache(maxsize=256)
def mathml(tex: str, display: bool) -> str | None:
    if not tex.strip() or tex.count("{") + tex.count("\\") > _MOST_NESTING or _DEFINES.search(tex):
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
    return re.sub(r"<(?=[A-Za-z/!?])|\](?=\()", r"\g<0> ", _one_line(tex))


def for_latex(tex: str, display: bool) -> str | None:
    if not mathml(tex, display):
        return None
    tex = _DISPLAYS.sub(lambda match: f"\\{match[1]}{{{_WITHIN_DISPLAY[match[2]]}}}", _one_line(tex))
    for pattern, replacement in _RESPELLED.items():
        tex = re.sub(pattern, replacement, tex)
    if "\\\\" in tex and not tex.startswith("\\begin"):
        tex = f"\\begin{{gathered}}{{}}{tex}\\end{{gathered}}"
    found = _COMMAND.findall(tex)
    known = all(not stray and (environment or command) in _KNOWN for environment, command, stray in found)
    return tex if known and tex.isprintable() else None


def _one_line(tex: str) -> str:
    line = " ".join(_COMMENT.sub(r"\1", tex).split())
    return line + " {}" * line.endswith("\\")
