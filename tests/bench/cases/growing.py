"""Long chats, huge replies and a huge frame."""

import json
import time
from statistics import median

from ..harness import medians, percentile
from .side_by_side import measure_opening, measure_stream

HUGE = {
    "prose": "A reply of 1 MB",
    "code": "A 5,000-line code block",
    "table": "A 2,000-row table",
    "diff": "A 10,000-line diff",
    "output": "20 MB of tool output",
    "calls": "500 tool calls",
}


def named(prefix, figures):
    return {f"{prefix}_{name}": value for name, value in figures.items()}


def long_chat(lab, peer):
    locator = peer.input
    for size, messages in [("1k", 1000), ("10k", 10_000)]:
        fill = f"chat = {peer.show}; display(chat); in_kernel.load(chat, {messages})"
        notebook = lab.open(peer.setup, peer.show, fill)
        peer.fill_and_restart(messages)
        peer.input, openings = locator, []
        for trial in range(3):
            if trial:
                peer.input.clear()
                peer.restart()
            lab.settle()
            openings.append(measure_opening(lab, peer, messages))
        yield named(f"{size}_open", medians(openings))
        peer.input = locator.element_handle()  # each use of a locator walks the whole page, at the page's expense
        peer.first_chunk_ms("a")
        peer.wait_until_saved("za00000")
        lab.settle()
        yield named(f"{size}_stream", measure_stream(lab, peer, 200, 50))
        lab.settle()

        notebook.value("bool(stalls := in_kernel.Stalls())")
        with lab.counting() as used:
            peer.stream(50, 0, "e")
            lab.pause(1)
            peer.wait_until_saved("ze00049")
            lab.settle()
        yield named(f"{size}_turn", used | {"stall_ms": notebook.value("stalls.stop_ms()")})


def huge(lab, peer, kind):
    """A person types all the while, until the reply has been shown and saved. A closed tool card is opened."""
    notebook = peer.begin()
    lab.pause(1)
    lab.settle()  # the first chat in a kernel preloads the SDKs, which would flatter the ratio
    for name, size in [("quarter", 0.25), ("whole", 1)]:
        notebook.set_source(1, f"chat.close(); chat = Chat(bot, name='{name}'); chat")
        lab.run(1)
        peer.first_chunk_ms("a")
        with lab.counting() as used:
            peer.enter(f"huge {kind} {size} g", "g")
            lab.page.evaluate("() => { probe.keys = [] }")
            deadline = time.time() + lab.limit
            while lab.probe("max") < 0 or not peer.is_saved("zg00000"):
                assert time.time() < deadline, "the end of the reply was never shown and saved"
                lab.page.keyboard.type("so on ", delay=60)
            seen, enter = lab.probe("seen"), lab.probe("enter")
            if kind in ("diff", "output"):
                open_tool_card(lab, peer)
            lab.page.keyboard.type("and so forth ", delay=60)
            lab.settle()
        keys = lab.probe("keys")
        used |= {"cpu_s": used["server_cpu_s"] + used["browser_task_s"], "shown_s": (seen[0][1] - enter) / 1000}
        yield named(name, used | {"key_p95_ms": percentile(keys, 0.95), "key_worst_ms": max(keys)})
    with lab.counting() as used:
        peer.first_chunk_ms("n")
        peer.wait_until_saved("zn00000")
        lab.settle()
    yield named("next", used)


def open_tool_card(lab, peer):
    log = lab.page.get_by_role("log")
    for closed in log.get_by_role("button", name=".py", expanded=False).all():
        closed.click()
    peer.input.focus()


def frame(lab, peer):
    """Timed by the agent, around its call to our MCP server."""
    notebook = peer.begin("bot, kernel='auto'", "sales = in_kernel.big_frame()")
    lab.run(2)
    prompt = 'tool inspect_variable {"name": "sales", "values": true}'
    calls = [json.loads(notebook.value(f"chat.ask({prompt!r}).text")) for _ in range(5)]
    for call in calls:
        said = json.dumps(call["result"])
        assert not call["result"].get("isError") and "10,000,000" in said and "shop " in said, said[:300]
    yield {"first_ms": calls[0]["ms"], "median_ms": median(call["ms"] for call in calls)}
