"""A person at a browser, and the test's own line to the kernel."""

import json
import socket
from pathlib import Path

from tests.browser.chaos.probe import PORT_FILE

HANDS = Path(__file__).with_name("page.js").read_text()


class Gone(Exception):
    """What a step needs is not on the page."""


class Person:
    """A target is a control's name, with the `within`, `saying` and `underCell` of `find` in page.js."""

    def __init__(self, name, nb):
        self.name, self.nb = name, nb
        self.view = None  # as last checked
        self.latest = None  # during a check
        self.sure = True  # nobody else is doing anything, so a control that is late will come
        self.arrive()

    def arrive(self):
        self.nb.page.evaluate(f"() => {{ {HANDS} }}")
        self.do("seeChat")

    def do(self, method, *arguments):
        return self.nb.page.evaluate("([method, args]) => hands[method](...args)", [method, arguments])

    def press(self, name, twice=None, **where):
        self._use("press", name, where, twice)

    def press_if_there(self, name, **where):
        return self.do("press", {"name": name, **where}, None)

    def type(self, name, text, **where):
        return self._use("type", name, where, text)

    def key(self, name, key, *, ctrl=False, **where):
        self._use("key", name, where, {"key": key, "ctrlKey": ctrl})

    def menu(self, entry):
        self.press("Chat menu")
        self.press(entry, within="[role=menu]")

    def _use(self, method, name, where, argument):
        result = self.do(method, {"name": name, "sure": self.sure, **where}, argument)
        if result in (None, False):
            raise Gone(f"{self.name} sees no {name!r} in {where}")
        return result


class Line:
    """To probe.py."""

    def __init__(self, folder):
        with socket.create_connection(("127.0.0.1", int((folder / PORT_FILE).read_text())), timeout=60) as connection:
            self._file = connection.makefile("rwb")

    def read(self):
        self._file.write(b"\n")
        self._file.flush()
        return json.loads(self._file.readline())

    def close(self):
        self._file.close()
