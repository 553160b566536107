"""Starts Chromium for Playwright with DevTools network tracing off: quiet_chromium.py CHROMIUM ARGUMENTS.

Playwright always enables it, so every websocket frame is copied to the driver, and that cost would be charged to
the page. Playwright's commands arrive on descriptor 3, each ending in NUL.
"""

import os
import select
import sys

read_end, write_end = os.pipe()
if os.fork():
    os.dup2(read_end, 3)
    os.execvp(sys.argv[1], sys.argv[1:])
for fd in (0, 1, 2, 4, read_end):
    os.close(fd)
pending = b""
with open(write_end, "wb") as browser:
    # The write end turns "readable" (in error) when the browser exits.
    while select.select([3, write_end], [], [])[0] == [3] and (data := os.read(3, 1 << 16)):
        *commands, pending = (pending + data).split(b"\0")
        for command in commands:
            browser.write(command.replace(b'"method":"Network.enable"', b'"method":"Network.disable"') + b"\0")
        browser.flush()
