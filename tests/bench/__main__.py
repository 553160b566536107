"""Measures notebook-chat, a bare widget and Jupyter AI, and prints each figure beside its target."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import traceback
from functools import partial

import psutil

from tests.support.lab import ROOT

from . import report
from .cases import cell_tools, features, growing, own_cells, saving, sharing, side_by_side, starting, undo
from .harness import WORK, Lab
from .peers import PEERS, US

RESULTS = WORK / "results.jsonl"

# A case is given a lab and a peer, and yields its figures as it gets them.
SIDE_BY_SIDE = {
    "paced": partial(side_by_side.streaming, count=2000, rate=200),
    "burst": partial(side_by_side.streaming, count=5000, rate=0),
    "reopen": side_by_side.reopen,
}
WITH_TOOLS = {  # which the floor lacks
    "cells20": partial(cell_tools.timing, count=20),
    "cells2000": partial(cell_tools.timing, count=2000),
    "find": cell_tools.characters,
}
UNDO = {"undo": undo.beside_kishu, "shapes": undo.other_shapes}
CASES = {
    **SIDE_BY_SIDE,
    **WITH_TOOLS,
    "imports": starting.imports,
    "cold": starting.cold,
    **{name: partial(starting.script, name=name) for name in ("ask", "correcting", "export")},
    "cli": starting.cli,
    "bundle": starting.bundle,
    "frame": growing.frame,
    "idle": sharing.idle,
    "busy": sharing.busy,
    "own_cells": own_cells.added,
    "eight": sharing.eight,
    **{kind: partial(growing.huge, kind=kind) for kind in growing.HUGE},
    "turns": sharing.turns,
    "reruns": sharing.reruns,
    "long": growing.long_chat,
    "opening": saving.opening,
    "saving": saving.by_the_kernel,
    "queue": saving.queue,
    "features": features.at_both_sizes,
    **UNDO,
}
# These leave much behind in a page, or would be misled by what others have left there.
OWN_LAB = {*SIDE_BY_SIDE, *WITH_TOOLS, "own_cells", "turns", "long", "opening", "features"}


def takes_part(peer, case):
    return peer == US or case in SIDE_BY_SIDE or (case in WITH_TOOLS and peer == "jupyter-ai")


def measure(lab, case, peer, new):
    """Whatever goes wrong, the figures so far are kept."""
    result = {"figures": {}, "load": os.getloadavg()[0]}
    signal.signal(signal.SIGALRM, lambda *_: lab.kill_browser())
    longer = cell_tools.DRAWING_SECONDS if case in WITH_TOOLS else undo.SECONDS if case in UNDO else 0
    signal.alarm(lab.limit * (1 if case in SIDE_BY_SIDE else 4) + longer + 120)
    try:
        if new:
            lab.start()
        for figures in CASES[case](lab, PEERS[peer](lab)):
            result["figures"] |= {name: round(value, 4) for name, value in figures.items()}
    except Exception as error:
        traceback.print_exc()
        result["error"] = f"{type(error).__name__}: {error}".splitlines()[0][:300]
    with contextlib.suppress(Exception):
        lab.page.screenshot(path=WORK / f"{case}-{peer}.png", timeout=5000)
    signal.alarm(0)
    return result


def run(options):
    if [name for name, state in psutil.net_if_stats().items() if state.isup] != ["lo"]:
        sys.exit("Run tests/bench/run, which keeps the peers from reaching a network.")
    commit = subprocess.getoutput("git describe --always --dirty 2>/dev/null")
    batch = {"batch": time.strftime("%Y-%m-%d %H:%M:%S"), "commit": commit}
    cases = [case for case in CASES if case in options.cases or not options.cases]
    jobs = [(case, peer) for case in cases for peer in options.peers if takes_part(peer, case)]
    lab, spent = None, True
    try:
        for case, peer in jobs * options.runs:
            began, new = time.time(), spent or case in OWN_LAB
            if new:
                close(lab)
                lab = Lab(options.limit, PEERS[peer].python)
            result = measure(lab, case, peer, new)
            spent = "error" in result or case in OWN_LAB
            line = json.dumps({"case": case, "peer": peer, "seconds": round(time.time() - began)} | result | batch)
            print(line, file=sys.stderr)
            with RESULTS.open("a") as file:
                print(line, file=file)
    finally:
        close(lab)


def close(lab):
    try:
        if lab:
            lab.close()
    except Exception:
        traceback.print_exc()


def main():
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"all, unless some are named: {', '.join(CASES)}")
    parser.add_argument("--runs", type=int, default=1, help="how many runs to take the median of (default: 1)")
    parser.add_argument("--peer", dest="peers", action="append", choices=PEERS, help="measure only this; may repeat")
    parser.add_argument("--limit", type=int, default=60, help="seconds to wait for any one result (default: 60)")
    parser.add_argument("--report", action="store_true", help="measure nothing, and print the table again")
    parser.add_argument("--write", action="store_true", help="also put the table into docs/speed.md")
    options = parser.parse_intermixed_args()
    options.peers = options.peers or list(PEERS)
    if unknown := [case for case in options.cases if case not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}. Choose from {', '.join(CASES)}.")
    if not options.report:
        run(options)
    if not RESULTS.exists():
        sys.exit("There are no results yet. Run tests/bench/run first.")
    results = [json.loads(line) for line in RESULTS.read_text().splitlines()]
    print(report.table(results))
    print(report.origins(results), file=sys.stderr)
    if options.write:
        report.write_into(ROOT / "docs/speed.md", results)


main()
