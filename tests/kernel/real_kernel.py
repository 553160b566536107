"""A real kernel to run a chat in."""

import json
import sys
import uuid

from notebook_chat.conversation.texts import without_colours
from tests.kernel.support import IMPORTS
from tests.support.kernels import ForkingManager, Manager
from tests.support.lab import kernel_environment


class Kernel:
    """Driven as a front end would, with no browser."""

    def __init__(self, folder, python=sys.executable, notebook=None, env=None, forked=True):
        self.manager = ForkingManager() if forked else Manager()
        self.manager.kernel_spec.argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        named = {"JPY_SESSION_NAME": str(folder / notebook)} if notebook else {}
        self.manager.start_kernel(cwd=str(folder), env=kernel_environment(folder / "home") | named | (env or {}))
        self.messages = []  # everything that it has published
        self.connect()

    def connect(self):
        self.client = self.manager.client()
        self.client.session.session = str(uuid.uuid4())  # or it would number its requests as the last one did
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.run(IMPORTS)

    def restart(self):
        self.run("chat.close()")
        self.client.stop_channels()  # an old client takes the old kernel's last words for a sign that the new is heard
        self.manager.shutdown_wait_time = 120  # by default a busy machine has it killed before it has cleaned up
        self.manager.restart_kernel()
        self.connect()

    def begin(self, code, **metadata):
        """`metadata` is what a front end says of the cell, such as `cellId`."""
        content = {"code": code, "silent": False, "allow_stdin": True, "stop_on_error": False}
        self.client.shell_channel.send(
            request := self.client.session.msg("execute_request", content, metadata=metadata)
        )
        return request["header"]["msg_id"]

    def until(self, condition):
        while not condition(message := self.client.get_iopub_msg(timeout=90)):
            self.messages.append(message)
        self.messages.append(message)

    def finish(self, request):
        """The cell's outputs."""

        def is_ours(message):
            return message["parent_header"].get("msg_id") == request

        def is_end(message):
            return is_ours(message) and message["content"].get("execution_state") == "idle"

        if not any(map(is_end, self.messages)):
            self.until(is_end)
        return [message["content"] for message in self.outputs() if is_ours(message)]

    def run(self, code, **metadata):
        outputs = self.finish(self.begin(code, **metadata))
        assert not any("ename" in output for output in outputs), without_colours(
            "\n".join(outputs[-1].get("traceback", []))
        )
        return outputs

    def value(self, expression):
        printed = self.run(f"print(__import__('json').dumps({expression}))")
        return json.loads("".join(output["text"] for output in printed))

    def outputs(self):
        kinds = ("stream", "display_data", "execute_result", "error")
        return [message for message in self.messages if message["msg_type"] in kinds]

    def close(self, now=False):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=now)
