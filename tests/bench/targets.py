"""Every target, by the case that measures it."""

from functools import partial

from .cases.growing import HUGE
from .cases.undo_script import OTHER_SHAPES
from .rows import Row, at_most, better, divide, show, verdict, within

LONG_TASK_MS = 50
FRAME_MS = 17
IDLE_PERCENT = 1  # of one core


def paced(ours, rival, floor):
    yield better("2,000 chunks at 200/s: p95 lag, agent to DOM", "ms", "lag_p95_ms", ours, rival, floor, 200)
    yield within("The same, against the floor", "ms", ours["lag_p95_ms"], "Floor", floor["lag_p95_ms"], 2)
    yield better("Bytes to the browser", "MB", "MB_to_browser", ours, rival, floor, 100)
    yield better("Browser CPU", "s", "browser_task_s", ours, rival, floor, 10)
    others = f"Jupyter AI: {show(rival['long_tasks'])}; floor: {show(floor['long_tasks'])}"
    yield at_most("Tasks over 50 ms", "", ours["long_tasks"], 0, others)
    yield better("Server and kernel CPU", "s", "server_cpu_s", ours, rival, floor, 2)
    yield better("Enter to first chunk", "ms", "warm_ms", ours, rival, floor, 2)


def burst(*peers):
    yield better("5,000 chunks flat out: Enter to last chunk", "s", "enter_to_last_s", *peers, 100)


def reopen(*peers):
    yield better("A saved chat of 1,000 messages: until usable", "s", "usable_s", *peers, 8)
    yield better("Keystroke to paint, p95", "ms", "key_p95_ms", *peers, 3)


def cells(count, *peers):
    for verb, name in [("Reading", "read_ms"), ("Editing", "edit_ms"), ("Running", "run_ms")]:
        yield better(f"{verb} one of {count:,} cells through MCP", "ms", name, *peers, 2)


def find(*peers):
    yield better("Characters read and written to find and change a line in 200 cells", "", "characters", *peers, 5)


def imports(ours):
    for figure, name in [("in the kernel", "construct_ms"), ("until its input is in the page", "shown_ms")]:
        together, bare = (ours[f"{whose}import_ms"] + ours[f"{whose}{name}"] for whose in ("", "bare_"))
        yield within(f"Importing and the first `Chat()`, {figure}", "ms", together, "A bare anywidget", bare, 6)


def cold(ours):
    alone = "The agent alone", ours["agent_ms"]
    yield within("A cold first message, from the widget", "ms", ours["widget_ms"], *alone, 1.25)
    yield within("A cold first `ask()`, in a script", "ms", ours["script_ms"], *alone, 2.5)
    yield within("The same, in the cell that first shows the chat", "ms", ours["ask_ms"], *alone, 2.5)
    later = "Later messages", ours["later_ms"], 1, FRAME_MS
    yield within("A first message, warmed while typing", "ms", ours["warmed_ms"], *later)


def ask(ours):
    yield within("`ask()` on an instant agent", "ms", ours["ask_ms"], "Raw JSON-RPC", ours["raw_ms"], 3, 2)


def correcting(ours):
    for name, figure in {
        "steer": "`steer()` at 10,000 messages, until the agent has it",
        "edit_last": "Editing the newest, until its reply",
        "edit_first": "Editing the first, which replaces them all",
        "typed": "A typed answer of 10,000 objects there",
    }.items():
        yield within(figure, "ms", ours[f"{name}_10000_ms"], "1,000", ours[f"{name}_1000_ms"], 10)


def cli(ours):
    yield at_most("`notebook-chat --help`", "ms", ours["help_ms"], 300)
    yield at_most("`notebook-chat agents`", "ms", ours["agents_ms"], 300)


def bundle(ours):
    yield at_most("The bundle", "kB", ours["bundle_kB"], 350)
    yield at_most("All that is sent before the first message", "kB", ours["shown_kB"], 350)
    maths, plain = ours["maths_reply_kB"], ours["plain_reply_kB"]
    met = verdict(maths > plain + 100, maths, plain)
    yield Row("Sent for the first formula", show(maths, "kB"), f"Plain: {show(plain, 'kB')}", "", "loads then", met)


def frame(ours):
    first = f"Median of five: {show(ours['median_ms'], 'ms')}"
    yield at_most("Inspecting 10 million rows over MCP, first call", "ms", ours["first_ms"], 200, first)


def idle(ours):
    for place in ("kernel", "browser"):
        ten, none = ours[f"ten_{place}_percent"], ours[f"none_{place}_percent"]
        row = within(f"Ten idle chats: {place} CPU", "%", ten, "No chat", none, 1, IDLE_PERCENT)
        yield row._replace(ratio="", target=f"at most {IDLE_PERCENT}% of a core more")


def busy(ours):
    for rate in (50, 200):
        figure = f"A CPU-bound cell, beside {rate} chunks/s"
        yield within(figure, "s", ours[f"at_{rate}_s"], "Alone", ours["at_0_s"], 1.1)


def own_cells(ours):
    figure = "What the chat adds to a cell that the user runs, with 5,000 variables and 2,000 cells"
    for what, way in [(figure, "run_all"), ("The same, one cell at a time", "single")]:
        bare, added = ours[f"bare_{way}_ms"], ours[f"chat_{way}_ms"] - ours[f"bare_{way}_ms"]
        against = f"A cell with no chat: {show(bare, 'ms')}"
        yield Row(what, show(added, "ms"), against, "", "under 1 ms", verdict(added < 1, added))
    small = "In an empty notebook", ours["small_first_chunk_ms"], 1, FRAME_MS
    yield within("Enter to first chunk there, after a cell has run", "ms", ours["large_first_chunk_ms"], *small)


def eight(ours):
    yield within("Eight personas at 200/s: p95 lag", "ms", ours["eight_lag_p95_ms"], "One", ours["one_lag_p95_ms"], 2)
    yield at_most("Chunks lost, and rate-limit warnings", "", ours["eight_missing"] + ours["eight_rate_limited"], 0)


def huge(what, ours):
    yield within(f"{what}: CPU", "s", ours["whole_cpu_s"], "A quarter of it", ours["quarter_cpu_s"], 5)
    worst = f"Worst key: {show(ours['whole_key_worst_ms'], 'ms')}"
    yield at_most("Keystroke to paint meanwhile, p95", "ms", ours["whole_key_p95_ms"], LONG_TASK_MS, worst)
    sent = f"Bytes sent: {show(ours['next_MB_to_browser'] * 1000, 'kB')}"
    yield at_most("The next turn and its saving: tasks over 50 ms", "", ours["next_long_tasks"], 0, sent)


def leaks(ours, prefix):
    more = sum(max(ours[prefix + name], 0) for name in ("threads", "processes", "ports"))
    yield at_most("More threads, processes and listening ports", "", more, 0)
    yield at_most("More event listeners in the page", "", ours[f"{prefix}listeners"], 10)


def turns(ours):
    for place in ("kernel", "browser"):
        figure = f"1,000 turns: {place} memory that is not the transcript's"
        yield at_most(figure, "MB", ours[f"left_{place}_MB"], 3, f"With it: {show(ours[f'grown_{place}_MB'], 'MB')}")
    yield from leaks(ours, "left_")


def reruns(ours):
    for place in ("kernel", "browser"):
        yield at_most(f"100 re-runs: more {place} memory", "MB", ours[f"{place}_MB"], 3)
    yield from leaks(ours, "")


def long(ours):
    for figure, unit, name, times in [
        ("10,000 messages: until usable", "s", "open_usable_s", 1.5),
        ("Keystroke to paint, p95", "ms", "open_key_p95_ms", 1.5),
        ("A streamed chunk: p95 lag", "ms", "stream_lag_p95_ms", 1.5),
        ("200 streamed chunks: browser CPU", "s", "stream_browser_task_s", 1.5),
        ("A turn and its saving: bytes to the browser", "MB", "turn_MB_to_browser", 1.1),
    ]:
        yield within(figure, unit, ours[f"10k_{name}"], "1,000", ours[f"1k_{name}"], times)
    for size, messages in [("1k", "1,000"), ("10k", "10,000")]:
        turn = f"A turn and its saving at {messages}"
        yield at_most(f"{turn}: browser tasks over 50 ms", "", ours[f"{size}_turn_long_tasks"], 0)
        yield at_most(f"{turn}: longest stall in the kernel", "ms", ours[f"{size}_turn_stall_ms"], LONG_TASK_MS)


def opening(ours):
    empty = "An empty chat", ours["empty_enter_to_reply_s"], 2
    figure = "A message sent straight after opening 10,000 messages, until its reply"
    yield within(figure, "s", ours["10k_enter_to_reply_s"], *empty)
    sent = f"All bytes: {show(ours['10k_MB_to_browser'], 'MB')}; empty: {show(ours['empty_MB_to_browser'], 'MB')}"
    yield at_most("Opening that chat: pages drawn and sent again", "", ours["10k_pages_drawn"], 0, sent)


def saving(ours):
    for host, name in [("vscode", "VS Code"), ("colab", "Colab")]:
        for how in ("median", "mean"):
            figure = f"A turn's saving in {name} at 4,000 messages: {how} bytes"
            yield within(figure, "kB", ours[f"{host}_4000_{how}_kB"], "400", ours[f"{host}_400_{how}_kB"], 1.5)


def queue(ours):
    figure = "300 queued messages and their turns: bytes to the browser"
    yield within(figure, "MB", ours["300_MB_to_browser"], "75", ours["75_MB_to_browser"], 5)


def export(ours):
    for kind, name in [("md", "Markdown"), ("html", "HTML"), ("ipynb", "a notebook")]:
        yield within(f"Exporting 10,000 messages as {name}", "ms", ours[f"{kind}_ms"], "JSON", ours["json_ms"], 3)


def features(ours):
    for name, figure in {
        "card_ms": "A turn that changes 50 frames, until its card",
        "rows_ms": "Opening a line of that card",
        "undo_ms": "Undo of them all",
        "keep_ms": "Keep as cell, of 50 steps",
        "stale_ms": "A turn that makes 200 cells stale, until it says so",
        "note_ms": "A message with a note of 200 cells, until its reply",
        "dock_ms": "Docking, at 1,000 messages and 200 cells",
        "undock_ms": "Undocking there",
        "steer_ms": "Steering there, until it is in the reply",
        "edit_ms": "Edit there, until the new reply",
        "steps_cpu_s": "A subagent's 500 steps, unfolded: CPU",
        "output_cpu_s": "20,000 lines of live output: CPU",
    }.items():
        yield within(figure, name.rpartition("_")[2], ours[f"large_{name}"], "A tenth", ours[f"usual_{name}"], 10)


def undo(ours):
    def beside(figure, mine, its, times, enough=0):
        ratio, target = divide(its, max(mine, 0)), f"{times}× less" + f", or under {enough} ms" * bool(enough)
        met = verdict(ratio >= times or mine < enough, mine, its)
        return Row(figure, show(mine, "ms"), f"Kishu: {show(its, 'ms')}", f"{show(ratio, '×')} less", target, met)

    for workload, times in [("frame", 10), ("read", 10), ("objects", 10), ("array", 4)]:
        for part in ("step", "undo"):
            mine, its = (ours[f"{workload}_{method}_{part}_ms"] for method in ("ours", "kishu"))
            yield beside(f"`{workload}`: the {part}", mine, its, times)
    for workload in ("small", "beside"):
        step = {method: ours[f"{workload}_{method}_step_ms"] for method in ("ours", "unwatched", "kishu", "bare")}
        added = step["ours"] - step["unwatched"], step["kishu"] - step["bare"]
        yield beside(f"`{workload}`: added to the step", *added, 5, enough=5)
    yield within("`frame`: memory kept", "MB", ours["frame_ours_kept_MB"], "The column", 80, 1.5)


def shapes(ours):
    for workload in OTHER_SHAPES:
        step, alone, back = (ours[f"{workload}_{name}_ms"] for name in ("ours_step", "unwatched_step", "ours_undo"))
        against = f"Unwatched: {show(alone, 'ms')}; the undo: {show(back, 'ms')}"
        yield Row(f"`{workload}`: the step", show(step, "ms"), against, "", "", "no target")


ALSO_DOCKED = {rows.__name__: rows for rows in (paced, burst, reopen)}
SIDE_BY_SIDE = {
    **ALSO_DOCKED,
    **{f"cells{count}": partial(cells, count) for count in (20, 2000)},
    "find": find,
}
OURS_ALONE = {
    **{
        rows.__name__: rows for rows in (imports, cold, ask, correcting, long, opening, saving, queue, export, features)
    },
    **{kind: partial(huge, what) for kind, what in HUGE.items()},
    **{rows.__name__: rows for rows in (frame, eight, idle, busy, own_cells, turns, reruns, bundle, cli, undo, shapes)},
}
