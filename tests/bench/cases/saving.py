"""Opening a long chat, saving where only the kernel can, and a long queue."""

import tempfile
from pathlib import Path
from statistics import mean, median

from tests.kernel.real_kernel import Kernel
from tests.support.saving_kernel import HOSTS, SavingKernel

from ..harness import medians
from .growing import named
from .starting import NOW

TURNS = 200  # eight pages, so that the outputs before the last have their share


def opening(lab, peer):
    """Each opening is in a new kernel, as a saved chat's is."""
    for size, messages in [("empty", 0), ("10k", 10_000)]:
        lab.open(peer.setup, peer.show, f"chat = {peer.show}; display(chat); in_kernel.load(chat, {messages})")
        newest = f"zh{messages - 1:05}" if messages else "No messages yet"
        lab.run(2)
        peer.wait_until_saved(newest, cell=2)
        lab.notebook.evaluate("await panel.context.save()")
        yield named(size, left_alone(lab, peer, newest))
        yield named(size, medians([sent_at_once(lab, peer, tag) for tag in "abc"]))


def left_alone(lab, peer, newest):
    peer.restart()
    lab.notebook.value("bool(drawn := in_kernel.PagesDrawn())")
    lab.settle()
    with lab.counting() as used:
        peer.open()
        peer.input.wait_for()
        peer.wait_until_saved(newest)
    return used | {"pages_drawn": lab.notebook.value("drawn.count")}


def sent_at_once(lab, peer, tag):
    peer.restart()
    lab.settle()
    began = lab.page.evaluate(NOW)
    peer.open()
    seen, enter = peer.stream(1, 0, tag)
    peer.wait_until_saved(f"z{tag}00000")
    return {"enter_to_reply_s": (seen[0][1] - enter) / 1000, "run_to_reply_s": (seen[0][1] - began) / 1000}


def by_the_kernel(lab, peer):
    for host in HOSTS:
        for messages in (400, 4000):
            kernel = Kernel(Path(tempfile.mkdtemp(dir=lab.folder)))
            try:
                saving = SavingKernel(kernel, host, messages)
                sizes = [saving.sent(f"chat.ask('say {'some words ' * 25}')") / 1000 for _ in range(TURNS)]
                assert len(saving.messages()) == messages + 2 * TURNS
            finally:
                kernel.close(now=True)
            yield named(
                f"{host}_{messages}", {"median_kB": median(sizes), "mean_kB": mean(sizes), "most_kB": max(sizes)}
            )


def queue(lab, peer):
    """They are queued one by one behind a turn, and then all answered."""
    for size in (75, 300):
        fill = f"chat.post('gate go')\nfor n in range({size}): time.sleep(0.04); chat.post(f'say zq{{n:05}}')"
        notebook = peer.begin("in_kernel.steerable()", f"import time; {fill}")
        lab.settle()
        with lab.counting() as used:
            lab.run(2)
            notebook.agents.open_gate("go")
            peer.wait_until_saved(f"zq{size - 1:05}")
        yield named(size, used)
