"""A row of the table, for each way that a target is put. A figure that was not measured is NaN."""

import math
from typing import NamedTuple


class Row(NamedTuple):
    figure: str
    ours: str
    against: str
    ratio: str
    target: str
    verdict: str


def show(value, unit=""):
    if math.isnan(value):
        return "–"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number}{unit}" if unit in ("", "×", "%") else f"{number} {unit}"


def divide(top, bottom):
    return top / bottom if bottom else top * math.inf


def verdict(met, *figures):
    return "not measured" if any(map(math.isnan, figures)) else "met" if met else "**missed**"


def at_most(figure, unit, value, limit, against=""):
    target = f"at most {show(limit, unit)}" if limit else "0"
    return Row(figure, show(value, unit), against, "", target, verdict(value <= limit, value))


def within(figure, unit, value, other, base, times, plus=0):
    """No more than `times` the figure `base` of `other`, plus an allowance."""
    target = " + ".join([f"at most {show(times, '×')}", *([show(plus, unit)] if plus else [])])
    met = verdict(value <= times * base + plus, value, base)
    return Row(figure, show(value, unit), f"{other}: {show(base, unit)}", show(divide(value, base), "×"), target, met)


def better(figure, unit, name, ours, rival, floor, times):
    """`times` less than Jupyter AI. Its figure is a lower bound if it had not shown the whole reply at the limit."""
    over = "over " if rival["unfinished"] > 0 and name != "warm_ms" else ""
    ratio = divide(rival[name], ours[name])
    against = f"Jupyter AI: {over}{show(rival[name], unit)}"
    against += "" if math.isnan(floor[name]) else f"; floor: {show(floor[name], unit)}"
    shown = "–" if math.isnan(ratio) else f"{over}{show(ratio, '×')} less"
    return Row(figure, show(ours[name], unit), against, shown, f"{times}× less", verdict(ratio >= times, ratio))
