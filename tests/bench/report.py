"""The results as Markdown. Each case and peer shows the median of the runs from the last time it was measured."""

import math
import re
from collections import Counter, defaultdict
from statistics import median

from .peers import DOCKED, US
from .targets import ALSO_DOCKED, OURS_ALONE, SIDE_BY_SIDE

HEADINGS = ["Case", "Figure", "notebook-chat", "Against", "Ratio", "Target", "Result"]


def newest_runs(results):
    runs = defaultdict(list)
    for result in results:
        key = result["case"], result["peer"]
        runs[key] = [*(run for run in runs[key] if run["batch"] == result["batch"]), result]
    return runs


def medians(runs):
    values = defaultdict(list)
    for run in runs:
        for name, value in run["figures"].items():
            values[name].append(value)
    return defaultdict(lambda: math.nan, {name: median(taken) for name, taken in values.items()})


def table(results):
    runs = newest_runs(results)
    cells, verdicts = [HEADINGS, ["---"] * len(HEADINGS)], Counter()
    for case, rows in (SIDE_BY_SIDE | OURS_ALONE).items():
        others = ["jupyter-ai", "floor"] if case in SIDE_BY_SIDE else []
        for ours in [US, DOCKED] if case in ALSO_DOCKED else [US]:
            name = f"`{case}`" + ", docked" * (ours == DOCKED)
            for index, row in enumerate(rows(*(medians(runs[case, peer]) for peer in [ours, *others]))):
                cells.append(["" if index else name, *row])
                verdicts[row.verdict.strip("*")] += 1
    lines = [f"| {' | '.join(row)} |" for row in cells]
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return "\n".join([*lines, "", f"{tally}."])


def write_into(page, results):
    """In place of the table that the page has, and the tally under it."""
    old = re.compile(rf"^\| {HEADINGS[0]} \| {HEADINGS[1]} \|.*?\n\n[^\n]*", re.M | re.S)
    page.write_text(old.sub(lambda _: table(results), page.read_text(), count=1))


def origins(results):
    """When each case was last run, and which failed."""
    lines, shown = [], [run for group in newest_runs(results).values() for run in group]
    for batch in sorted({run["batch"] for run in shown}):
        own = [run for run in shown if run["batch"] == batch]
        cases = ", ".join(dict.fromkeys(run["case"] for run in own))
        count = max(Counter((run["case"], run["peer"]) for run in own).values())
        load = median(run["load"] for run in own)
        lines.append(f"- {batch}, at {own[0]['commit']}, {count} run(s), load average {load:.1f}: {cases}")
    lines += [f"- `{run['case']}` failed for {run['peer']}: {run['error']}" for run in shown if "error" in run]
    return "\n".join(lines)
