"""Commands that are lost, doubled or damaged. LOSSY_STEPS=1000 makes a long run, and LOSSY_SEED another one."""

import os
import random
import re
import signal
from contextlib import suppress

import pytest
from hypothesis import given, settings
from playwright.sync_api import expect

from tests.properties.strategies import damaged
from tests.support.front_end import FrontEnd
from tests.support.saved import saved_texts
from tests.support.scripted import until
from tests.support.shell import queue

STEPS, SEED = int(os.getenv("LOSSY_STEPS", "60")), int(os.getenv("LOSSY_SEED", "1"))
NAMES = ["Ada", "Bo"]
MARK = re.compile(r"#\d+#")
LOSSY = "seed => { front.copies = () => [0, 2][(seed = (seed * 48271) % 2147483647) % 12] ?? 1 }"
FOOTER = re.compile(r"· \$(\d+\.\d+)")


class Chaos:
    def __init__(self, nb, random):
        self.nb, self.random = nb, random
        self.sent, self.given_up = [], set()
        self.show()

    def show(self):
        self.nb.run(0)
        self.chat = self.nb.chat()
        expect(self.chat.root).not_to_contain_text("Connecting to the kernel")

    def click(self, name):
        """If it is there: what the last step caused may or may not have arrived."""
        self.chat.button(name).evaluate_all("buttons => buttons[0]?.click()")

    def marks_in_kernel(self):
        return MARK.findall(str(self.nb.value("[m.text for m in chat.messages if m.role == 'person']")))

    def marks_in_queue(self):
        return MARK.findall(str(queue(self.chat).filter(has_not_text="Sending").all_text_contents()))

    def wait_until_heard(self):
        until(lambda: set(self.sent) - self.given_up <= {*self.marks_in_queue(), *self.marks_in_kernel()}, 120)
        expect(self.chat.root).not_to_contain_text("The kernel is busy")

    # The steps

    def send(self):
        mentions = " ".join(f"@{name}" for name in self.random.sample(NAMES, self.random.choice([1, 1, 2])))
        verb = self.random.choice(["say", "say", "say", "think", "edit", "hang", "crash", "error"])
        self.sent.append(f"#{len(self.sent)}#")
        self.chat.send(f"{mentions} {verb} {self.sent[-1]}")

    def stop(self):
        self.click("Stop")

    def answer(self):
        self.click(self.random.choice(["Allow", "Reject"]))

    def release(self):
        self.click("Send now")

    def remove(self):
        self.nb.execute(f"if {(name := self.random.choice(NAMES))!r} in chat.roster: chat.remove({name!r})")

    def configure(self):
        change = f"chat.configure({self.random.choice(NAMES)!r}, model={self.random.choice(['deep', 'tiny'])!r})"
        self.nb.execute(f"with __import__('contextlib').suppress(AgentError): {change}")

    def kill_an_agent(self):
        with suppress(ProcessLookupError, IndexError):
            os.kill(self.nb.agents.running()[-1], signal.SIGKILL)

    def reload(self):
        self.wait_until_heard()
        self.nb.page.evaluate("front.reload()")

    def rerun(self):
        self.wait_until_heard()
        self.show()

    def restart(self):
        self.wait_until_heard()
        self.nb.restart()
        self.show()
        self.given_up |= set(self.sent) - {*self.marks_in_kernel(), *self.marks_in_queue()}

    def finish(self):
        self.nb.page.evaluate("() => { front.copies = () => 1 }")
        self.wait_until_heard()

        def all_answered():
            self.nb.execute("chat.stop()")
            self.release()
            return set(self.sent) - self.given_up <= set(self.marks_in_kernel())

        until(all_answered, 30 + STEPS)
        self.nb.execute("chat.stop()")


@pytest.mark.timeout(300 + 5 * STEPS)
def test_nothing_is_lost_doubled_or_left_behind(server, page, write_notebook):
    nb = FrontEnd(server, page, write_notebook("chat = Chat(bot('Ada'), bot('Bo')); chat"), "vscode")
    chaos = Chaos(nb, random.Random(SEED))
    page.evaluate(LOSSY, SEED)
    steps = {"send": 16, "stop": 4, "answer": 4, "release": 4, "remove": 2, "configure": 2, "kill_an_agent": 2}
    steps |= {"reload": 2, "rerun": 1, "restart": 1}
    for step in chaos.random.choices(list(steps), list(steps.values()), k=STEPS):
        getattr(chaos, step)()
    chaos.finish()

    assert (chaos.given_up, sorted(chaos.marks_in_kernel())) == (set(), sorted(chaos.sent))
    messages = nb.value("[m.model_dump() | {'text': m.text} for m in chat.messages]")
    replies = [message for message in messages if message["role"] == "persona"]
    assert all(reply["stop_reason"] and not reply["streaming"] for reply in replies)
    assert len(replies) == sum(len(message["to"]) for message in messages)
    assert nb.value("[chat.busy, chat.cost]") == [False, pytest.approx(sum(reply["cost"] or 0 for reply in replies))]

    def view_matches():
        shown = chaos.chat.log.locator("article[aria-label^='Reply from'], article[aria-label$='wrote']")
        texts = shown.all_text_contents()[-30:]
        seen = [(MARK.findall(text), sum(map(float, FOOTER.findall(text)))) for text in texts]
        held = [m["text"] + (m["failure"] or {}).get("message", "") for m in messages]
        expected = [(MARK.findall(text), m["cost"] or 0) for text, m in zip(held, messages, strict=True)]
        return len(seen) >= min(20, len(expected)) and seen == expected[-len(seen) :]

    until(view_matches)
    until(lambda: sorted(MARK.findall(str([t for t in saved_texts(nb.json()) if "@" in t]))) == sorted(chaos.sent))
    nb.execute("chat.close()")
    until(lambda: nb.value("__import__('psutil').Process().children(recursive=True)") == [])
    assert nb.agents.running() == []


ATTACHMENT = {"kind": "image", "label": "a", "text": "b", "image": {"mime": "image/png", "data": "AAAA"}}
COMMANDS = [
    {"type": "hello", "notebook": "a.ipynb", "shared": False},
    {"type": "send", "text": "say #hi", "active": "Bot", "picked": True, "attachments": [ATTACHMENT]},
    {"type": "stop", "persona": "Bot"},
    {"type": "retry", "message": "m", "to": "Bot"},
    {"type": "edit_queued", "queued": "q", "editing": True},
    {"type": "save_queued", "queued": "q", "text": "t", "kept": [0]},
    {"type": "answer_trust", "request": "r", "answer": "trust"},
    {"type": "describe_folder", "persona": "Bot"},
    {"type": "revoke_trust", "persona": "Bot"},
    {"type": "pass_variable", "persona": "Bot", "variable": "A_KEY", "passed": False},
    {"type": "answer_question", "question": "q", "answers": {"a": 1}},
    {"type": "set_option", "persona": "Bot", "option": "model", "value": "deep"},
    {"type": "set_budget", "dollars": 100},
    {"type": "pass_key", "persona": "Bot", "variable": "A_KEY", "passed": False},
    {"type": "rename", "title": "t"},
    {"type": "search", "query": "("},
    {"type": "older", "before": "m"},
    {"type": "export", "format": "md"},
    {"type": "import", "text": "{}", "first": True, "last": True},
    {"type": "open_history", "entry": "e"},
    {"type": "save_persona", "defaults": {"name": "P", "agent": "demo", "command": "", "allowed_models": ["a"]}},
    {"type": "complete_reference", "query": "a/"},
    {"type": "attach", "reference": {"kind": "file", "name": "analysis.ipynb", "label": "a"}},
    {"type": "upload", "name": "a.csv", "data": "YSxi"},
    {"type": "answer_call", "call": "c", "result": 1},
]
ASK = """command => new Promise((resolve) => {
    const [model] = front.models.values();
    const id = (front.lastId = (front.lastId ?? 0) + 1);
    const hear = (event) => event.type === "outcome" && event.view === "odd" && event.id === id && resolve(event);
    model.listeners = [["msg:custom", hear]];
    const content = { view: "odd", id, person_id: "editor", person_name: "", command };
    front.send("comm_msg", { comm_id: model.id, data: { method: "custom", content } });
})"""


def test_any_command_from_a_browser_is_carried_out_or_clearly_refused(server, page, write_notebook):
    nb = FrontEnd(server, page, write_notebook("chat = Chat(bot()); chat"), "vscode")
    nb.run(0)
    expect(nb.chat().picker("Persona")).to_contain_text("Bot")

    @settings(max_examples=400)
    @given(damaged(COMMANDS).filter(lambda command: isinstance(command, dict)))
    def ask(command):
        assert "failed inside" not in (page.evaluate(ASK, command)["error"] or "")

    ask()
    assert nb.value("[setattr(chat, 'budget', None), chat.ask('say still here', to='Bot').text]")[1] == "still here"
