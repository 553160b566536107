"""One step and its undo, by one method, in a new IPython process: `python undo_script.py WORKLOAD METHOD`."""

import json
import os
import sys
import time
from pathlib import Path

IMPORTS = "import numpy as np, pandas as pd, sklearn.ensemble; rng = np.random.default_rng(0)"


def frame(rows):
    return f"""
df = pd.DataFrame({{name: rng.random({rows}) for name in 'abcde'}})
df['g'] = pd.Categorical.from_codes(rng.integers(0, 3, {rows}), ['x', 'y', 'z'])
"""


FOREST = "model = sklearn.ensemble.RandomForestRegressor(20, max_depth=6, random_state=0).fit(df[['a', 'b']], df.c)"
GIGABYTE = "x = rng.random(125_000_000)\n"
FOLDER = """
import pathlib
for number in range({count}):
    path = pathlib.Path(f'data/{{number % 100}}/{{number}}.bin')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(rng.bytes(10**9 // {count}))
"""
WRITE = "pathlib.Path('out.txt').write_text('x')", "pathlib.Path('out.txt').exists()"

# The person's cell, the agent's step, and what Undo must bring back.
AGAINST_KISHU = {
    "small": (
        frame(5000) + FOREST,
        "df.drop(df.index[:500], inplace=True); model.set_params(n_estimators=5).fit(df[['a', 'b']], df.c);",
        "len(df), len(model.estimators_)",
    ),
    "frame": (frame(10**7), "df.loc[df.a < 0.1, 'b'] = 0", "df.b.sum()"),
    "read": (frame(10**7), "means = df.groupby('g').a.mean()", "'means' in globals()"),
    "beside": (frame(10**7) + GIGABYTE + "notes = [1]", "notes.append(2)", "len(notes)"),
    "array": (GIGABYTE, "x *= 2", "x[::1000].sum()"),
    "objects": (
        "rows = [{'id': n, 'name': str(n)} for n in range(500_000)]",
        "rows[7]['name'] = 'gone'",
        "rows[7]['name']",
    ),
}
OTHER_SHAPES = {
    "wide": (
        "df = pd.DataFrame(rng.random((2000, 10_000)))",
        "df.drop(columns=[5], inplace=True); df.iloc[3, 7] = 0",
        "df.shape",
    ),
    "strings": (
        "df = pd.DataFrame({name: rng.integers(0, 10**9, 2_000_000).astype(str) for name in 'abc'})",
        "df['a'] = df.a.str.replace('1', 'x'); df = df[df.b < '8']",
        "len(df), df.a.iloc[:99].tolist()",
    ),
    "polars": (
        "import polars as pl; df = pl.DataFrame({name: rng.random(10**7) for name in 'abcde'})",
        "df = df.filter(pl.col('a') > 0.1)",
        "df.height",
    ),
    "variables": (
        "globals().update({f'v{n}': [n, {'k': np.zeros(10)}] for n in range(5000)})",
        "v7.append(1)",
        "len(v7)",
    ),
    "every": (
        "globals().update({f'v{n}': [n, {'k': np.zeros(10)}] for n in range(5000)})",
        "for n in range(5000): globals()[f'v{n}'].append(1)",
        "len(v7), len(v4999)",
    ),
    "large_files": (FOLDER.format(count=10), *WRITE),
    "small_files": (FOLDER.format(count=20_000), *WRITE),
}


def bare(shell, run):
    return run, None


def kishu(shell, run):
    """It checkpoints after every cell."""
    import nbformat

    nbformat.write(nbformat.v4.new_notebook(), notebook := Path("n.ipynb").resolve())
    os.environ.update(TEST_NOTEBOOK_PATH=str(notebook), ENV_KISHU_TEST_MODE="true")
    run("from kishu import init_kishu; init_kishu()")
    instrument, commits = shell.user_ns["_kishu"], []

    def step(code):
        commits.append(instrument._kishu_branch.get_head().commit_id)
        run(code)

    return step, lambda: instrument.checkout(commits[-1], skip_notebook=True)


def ours(shell, run, watched=True):
    """The step is a whole `ask()`, from the prompt until the reply has its card."""
    from notebook_chat import Chat
    from tests.kernel import support

    chat = Chat(support.tool_bot(), kernel="auto")
    if not watched:
        chat._room.ledger._sources.clear()
    chat.ask(support.run("warmed = 1"))
    return lambda code: chat.ask(support.run(code)), chat.undo if watched else None


def unwatched(shell, run):
    return ours(shell, run, watched=False)


def milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def main(workload, method):
    import psutil
    from IPython.core.interactiveshell import InteractiveShell

    setup, code, witness = (AGAINST_KISHU | OTHER_SHAPES)[workload]
    shell, process = InteractiveShell.instance(), psutil.Process()

    def run(source):
        shell.run_cell(source, store_history=True).raise_error()

    def seen():
        return eval(witness, dict(shell.user_ns))

    step, undo = globals()[method](shell, run)
    run(IMPORTS)
    run(setup)
    before, memory = seen(), process.memory_info().rss
    figures = {"step_ms": milliseconds(lambda: step(code)), "kept_MB": (process.memory_info().rss - memory) / 1e6}
    assert seen() != before
    if undo:
        figures["undo_ms"] = milliseconds(undo)
        assert seen() == before
    print(json.dumps(figures), file=sys.__stdout__)


if __name__ == "__main__":
    main(*sys.argv[1:])
