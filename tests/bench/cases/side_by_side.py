"""The scenarios that every peer runs, each with a new server, home folder and browser."""

import bisect
import statistics
import time

from ..harness import percentile


def lags_ms(lab, tag, seen):
    """For each chunk that was shown, the time from the agent writing it to its being in the DOM."""
    indexes, times = zip(*seen, strict=True)
    written = [entry for entry in lab.agent_log("streamed") if entry["tag"] == tag][-1]["written"][: indexes[-1] + 1]
    return [times[bisect.bisect_left(indexes, index)] - when * 1000 for index, when in enumerate(written)]


def measure_stream(lab, peer, count, rate):
    with lab.counting() as used:
        seen, enter = peer.stream(count, rate, "s")
        lab.pause(0.5)
    shown = seen[-1][0] + 1
    used |= {"chunks_shown": shown, "unfinished": shown < count, "enter_to_last_s": (seen[-1][1] - enter) / 1000}
    if lab.agent_log("streamed")[-1]["tag"] == "s":  # a peer that stops reading keeps the agent from finishing
        lags = lags_ms(lab, "s", seen)
        used |= {"lag_p50_ms": percentile(lags, 0.5), "lag_p95_ms": percentile(lags, 0.95)}
    return used


def measure_opening(lab, peer, messages):
    """Usable: the newest message is in the DOM, and a key typed into the input has been painted."""
    lab.page.evaluate("() => { probe.keys = []; probe.watch('h') }")
    with lab.counting() as used:
        began = time.time()
        peer.open()
        seen = lab.wait_for_marker(messages - 1, poll=0.01)
        assert seen and seen[-1][0] == messages - 1, "the newest message never appeared"
        peer.input.focus()
        lab.page.keyboard.press("x")
        lab.page.wait_for_function("probe.keys.length")
        used |= {"usable_s": time.time() - began, "newest_in_dom_s": seen[-1][1] / 1000 - began}
        lab.settle(["browser_task_s"])
    used["dom_elements"] = lab.probe("elements()")
    lab.page.evaluate("() => { probe.keys = []; probe.pattern = null }")
    lab.page.keyboard.type("the quick brown fox jumps over", delay=120)
    lab.pause(0.5)
    keys = lab.probe("keys")
    return used | {"key_p50_ms": percentile(keys, 0.5), "key_p95_ms": percentile(keys, 0.95)}


def streaming(lab, peer, count, rate):
    peer.prepare(0)
    lab.pause(1.5)
    peer.open()
    peer.input.wait_for()
    lab.pause(2.5)
    peer.choose_agent()
    cold, *warm = [peer.first_chunk_ms(tag) for tag in "abcdef"]
    yield {"cold_ms": cold, "warm_ms": statistics.median(warm)}
    yield measure_stream(lab, peer, count, rate)


def reopen(lab, peer):
    peer.prepare(1000)
    lab.pause(1.5)
    yield measure_opening(lab, peer, 1000)
