"""How much of the machine a chat takes: with many personas, when idle, beside a busy cell, and over time."""

import re
from statistics import median

from ..harness import medians, percentile
from .growing import named
from .side_by_side import lags_ms

TAGS = "abcdefgh"
CHUNKS = 1000
IDLE_SECONDS = 4

# The probe follows one stream. This follows several in the same way.
WATCH_ALL = r"""log => {
  const seen = (window.seenByTag = {});
  window.watchingAll?.disconnect();
  window.watchingAll = new MutationObserver(records => {
    const now = performance.timeOrigin + performance.now();
    for (const record of records)
      for (const node of record.type === "characterData" ? [record.target] : record.addedNodes)
        for (const [, tag, index] of node.textContent.slice(-200).matchAll(/z([a-h])(\d{5})/g))
          if (+index > ((seen[tag] ??= []).at(-1)?.[0] ?? -1)) seen[tag].push([+index, now]);
  });
  watchingAll.observe(log, { childList: true, characterData: true, subtree: true });
}"""


def eight(lab, peer):
    for name, tags in [("one", TAGS[0]), ("eight", TAGS)]:
        names = [f"Bot{tag}" for tag in tags]
        personas = f"*[Persona(n, command=bot.command, env={{'AGENT_TAG': n[-1]}}) for n in {names}]"
        peer.begin(personas, "chat.ask_all('say ready');", f"chat.post('stream {CHUNKS} 200', to={names})")
        lab.run(2)
        lab.settle()
        log = lab.page.get_by_role("log")
        log.evaluate(WATCH_ALL)
        with lab.counting() as used:
            lab.run(3)
            ended = f"tags => [...tags].every(tag => seenByTag[tag]?.at(-1)?.[0] === {CHUNKS - 1})"
            lab.page.wait_for_function(ended, arg=tags, polling=250)
            lab.pause(0.5)
        lags = [lag for tag, seen in lab.page.evaluate("seenByTag").items() for lag in lags_ms(lab, tag, seen)]
        shown = set(re.findall(r"z[a-h]\d{5}", log.text_content()))
        used |= {"lag_p95_ms": percentile(lags, 0.95), "missing": len(tags) * CHUNKS - len(shown)}
        yield named(name, used | {"rate_limited": lab.server.log.read_text().count("rate exceeded")})


def idle(lab, peer):
    """Each of the ten has had a turn, so its agent is running. The median leaves out the one garbage collection
    that Chromium makes some time after any work."""

    def stretch():
        with lab.counting() as used:
            lab.pause(IDLE_SECONDS)
        spent = {"kernel_percent": used["kernel_cpu_s"], "browser_percent": used["browser_task_s"]}
        return {name: 100 * seconds / IDLE_SECONDS for name, seconds in spent.items()}

    lab.open(peer.setup, "for _ in range(10): chat = Chat(bot); display(chat); chat.ask('old 1')")
    for name in ("none", "ten"):
        if name == "ten":
            lab.run(1)
            lab.page.locator(peer.selector).nth(9).wait_for(state="attached")
        lab.pause(2)
        lab.settle()
        yield named(name, medians([stretch() for _ in range(5)]))


def busy(lab, peer):
    rates = [0, 50, 200]
    notebook = peer.begin("bot", *(f"seconds = in_kernel.crunch(chat, {rate})" for rate in rates))
    peer.first_chunk_ms("a")
    seconds = {rate: [] for rate in rates}
    for index, rate in [*enumerate(rates, 2)] * 3:
        lab.watch("c")
        lab.run(index)
        assert not rate or lab.probe("max") > 0, "nothing was shown while the cell ran"
        seconds[rate].append(notebook.value("seconds"))
        lab.pause(0.5)
    yield {f"at_{rate}_s": median(trials) for rate, trials in seconds.items()}


def holdings(lab):
    lab.pause(1)
    lab.settle()
    for _ in range(2):
        lab.cdp.send("HeapProfiler.collectGarbage")
    metrics = lab.metrics()
    browser = {"browser_MB": metrics["JSHeapUsedSize"] / 1e6, "listeners": metrics["JSEventListeners"]}
    return lab.notebook.value("in_kernel.holdings()") | browser


def growth(lab, before):
    return {name: value - before[name] for name, value in holdings(lab).items()}


def turns(lab, peer):
    """What grows with the transcript alone is given back when the chat moves on to an empty conversation."""
    notebook = peer.begin()

    def talk(messages):
        notebook.value(f"in_kernel.talk(chat, {messages})")  # JupyterLab leaks a toolbar for each change of cell
        peer.wait_until_saved(f"zh{messages - 1:05}")

    def start_afresh(word):
        notebook.value(f"in_kernel.load(chat, 0), chat.ask('say {word}')")
        peer.wait_until_saved(word)

    for word in ("first", "second"):  # JupyterLab adds some listeners once, in the second round
        talk(100)
        start_afresh(word)
    before = holdings(lab)
    talk(2000)
    yield named("grown", growth(lab, before))
    start_afresh("afterwards")
    yield named("left", growth(lab, before))


def reruns(lab, peer):
    def rerun(times):
        for _ in range(times):
            lab.run(1)
            lab.page.get_by_role("log").get_by_text("zh00009").wait_for(state="attached")

    peer.begin().value("in_kernel.talk(chat, 10)")
    rerun(30)  # until the browser has compiled what runs
    before = holdings(lab)
    rerun(100)
    yield growth(lab, before)
