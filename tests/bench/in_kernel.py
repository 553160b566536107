"""What the cases run inside the kernel."""

import gc
import json
import threading
import time
import tracemalloc
from pathlib import Path

import psutil

from notebook_chat import background
from notebook_chat.hosts import channel
from notebook_chat.storage import pages

from .agent import old_message


def talk(chat, messages):
    for index in range(0, messages, 2):
        chat.ask(f"old {index + 1} what does the data show? zh{index:05}")


def load(chat, messages):
    """Open an old chat of this length, much sooner than by talking."""
    speakers = [
        {"role": "person", "author": "Ann", "to": ["Bot"]},
        {"role": "persona", "author": "Bot", "model": "swift", "tokens": 1240, "cost": 0.03, "stop_reason": "end_turn"},
    ]
    old = [
        {"id": f"m{index}", "created": 1.7e9 + index, "parts": [{"type": "text", "text": old_message(index)}]}
        | speakers[index % 2]
        for index in range(messages)
    ]
    record = {"format": 1, "id": "old", "key": "old", "conversation": {}, "messages": old}
    Path("old.json").write_text(json.dumps(record))
    chat.load("old.json")


def steerable():
    """The tests' agent, which can also be steered and go back."""
    from tests.support.scripted import bot

    return bot("Ada", "--steers", "--forks")


class PagesDrawn:
    """Counts the pages that the kernel draws for the notebook from now on."""

    def __init__(self):
        self.count, self.draw = 0, pages.bundle
        pages.bundle = self

    def __call__(self, record):
        self.count += 1
        return self.draw(record)


def save_now(chat):
    """Into the cell's output, without the usual wait for a quiet moment."""
    background.submit(chat._room.autosave.output.write_now()).result()
    channel.release_held()


class Stalls:
    """The longest time for which the agents' event loop does not come round."""

    BEAT = 0.005

    def __init__(self):
        self.longest, self.running = 0.0, True
        background.soon(self.beat, time.perf_counter())

    def beat(self, due):
        now = time.perf_counter()
        self.longest = max(self.longest, now - due)
        if self.running:
            background.loop().call_later(self.BEAT, self.beat, now + self.BEAT)

    def stop_ms(self):
        self.running = False
        return self.longest * 1000


def crunch(chat, rate):
    """Seconds for a fixed amount of pure Python, while a reply streams at `rate` if there is one."""
    if rate:
        chat.post(f"stream 99999 {rate} c")
    time.sleep(0.3)
    began, total = time.perf_counter(), 0
    for number in range(25_000_000):
        total += number % 7
    seconds = time.perf_counter() - began
    assert chat.busy == bool(rate), "the reply ended early"
    chat.stop()
    while chat.busy:
        time.sleep(0.01)
    return seconds


def holdings():
    """`kernel_MB` is what has been allocated, and not freed, since the first call."""
    tracemalloc.start()
    gc.collect()
    process = psutil.Process()
    return {
        "kernel_MB": tracemalloc.get_traced_memory()[0] / 1e6,
        "threads": threading.active_count(),
        "processes": len(process.children(recursive=True)),
        "ports": sum(connection.status == psutil.CONN_LISTEN for connection in process.net_connections()),
    }


def big_frame():
    import numpy as np
    import pandas as pd

    rows, random = 10_000_000, np.random.default_rng(0)
    shops = pd.Series([f"shop {number}" for number in range(1000)])
    return pd.DataFrame(
        {
            "day": np.datetime64("2020-01-01", "s") + random.integers(0, 10**8, rows),
            "shop": shops.array.take(random.integers(0, len(shops), rows)),
            "region": pd.Categorical.from_codes(random.integers(0, 4, rows), ["N", "E", "S", "W"]),
            "units": random.integers(0, 50, rows),
            "price": np.where(random.random(rows) < 0.01, np.nan, random.random(rows)),
            "returned": random.random(rows) < 0.1,
        }
    )
