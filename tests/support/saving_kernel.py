"""A chat that its kernel saves, as in VS Code and Colab, with no browser."""

import json

from tests.support.saved import MIME

HOSTS = {  # what makes a kernel take itself to be there, and what is said of a cell
    "vscode": ("cell_output._LATE_SECONDS = 0", {"cellId": "vscode-notebook-cell:/a.ipynb#1"}),
    "colab": ("sys.modules['google.colab'] = types.ModuleType('colab')", {"colab": {"cell_id": "one"}}),
}
IMPORTS = "import sys, types; from notebook_chat.persistence import cell_output; from tests.bench import in_kernel"
SAVE = "in_kernel.save_now(chat)"


class SavingKernel:
    def __init__(self, kernel, host, messages):
        self.kernel, (disguise, cell) = kernel, HOSTS[host]
        kernel.run(f"{IMPORTS}; {disguise}")
        kernel.run(f"chat = Chat(bot(), name='c{messages}'); display(chat)", **cell)
        self.sent(f"in_kernel.load(chat, {messages})")

    def sent(self, code):
        """The bytes of output that it takes to save what `code` does."""
        before = len(self._updates())
        self.kernel.run(f"{code}; {SAVE}")
        return sum(len(json.dumps(update)) for update in self._updates()[before:])

    def outputs(self):
        """The data of each, as the notebook now has it."""
        return list({update["transient"]["display_id"]: update["data"] for update in self._updates()}.values())

    def messages(self):
        return [message for data in self.outputs() if MIME in data for message in data[MIME]["messages"]]

    def _updates(self):
        contents = [message["content"] for message in self.kernel.messages]
        return [content for content in contents if "notebook_chat" in content.get("metadata", {})]
