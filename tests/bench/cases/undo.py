"""What it costs to be able to undo a step, beside Kishu."""

import json
import subprocess
import sys
import tempfile

from tests.support.lab import ROOT

from ..harness import WORK, medians
from . import undo_script

KISHU = WORK / "kishu/bin/python"
SECONDS = 1200  # for a whole case
QUICK = ("small", "beside")  # where a few milliseconds decide


def measure(workload, method, trials):
    def trial():
        command = [KISHU if method == "kishu" else sys.executable, "-P", undo_script.__file__, workload, method]
        with tempfile.TemporaryDirectory(dir=WORK) as home, tempfile.TemporaryDirectory(dir=WORK) as folder:
            env = {"HOME": home, "PYTHONPATH": str(ROOT), "PYTHONWARNINGS": "ignore"}
            return json.loads(subprocess.check_output(command, cwd=folder, env=env).splitlines()[-1])

    return {f"{workload}_{method}_{name}": value for name, value in medians([trial() for _ in range(trials)]).items()}


def beside_kishu(lab, peer):
    for workload in undo_script.AGAINST_KISHU:
        for method in ("ours", "kishu", *(("unwatched", "bare") if workload in QUICK else ())):
            yield measure(workload, method, 3 if workload in QUICK or method == "ours" else 1)


def other_shapes(lab, peer):
    for workload in undo_script.OTHER_SHAPES:
        for method in ("ours", "unwatched"):
            yield measure(workload, method, 1)
