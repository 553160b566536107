"""Files beside a notebook, its magics and the person's own cells."""

import os

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import run, tool
from tests.support.scripted import script, until
from tests.undo.file_support import write

LISTED = "{change.name: (change.scanned, change.obstacle) for change in chat.messages[-1].changes}"


def test_magics_are_followed_and_the_person_s_cells_and_notebook_are_not(tmp_path):
    write({tmp_path / name: "first" for name in ("a.ipynb", "magic", "bang", "bash")})
    kernel = Kernel(tmp_path, notebook="a.ipynb", env={"PATH": os.defpath})
    try:
        kernel.run("from pathlib import Path\nchat = Chat(tool_bot(), kernel='auto', save=False)")
        analysis = "import numpy as np\nprint(np.arange(3).sum())"
        kernel.run(f"chat.ask({run(analysis)!r}); from notebook_chat.undo.files import audit")
        assert not kernel.value("audit._is_installed")  # every later cell would pay for it

        codes = [
            "%%bash\nrm bash",
            "!echo agent > bang",
            "%%writefile magic\nagent",
            "Path('a.ipynb').write_text('{}')",
        ]
        steps = [*(tool("run_python", code=code) for code in codes), {"gate": ".agent/go"}]
        kernel.run(f"chat.post({script(*steps)!r})")
        until(lambda: (tmp_path / "a.ipynb").read_text() == "{}")
        kernel.run("Path('mine').write_text('x'); Path('.agent/go').touch()")
        until(lambda: not kernel.value("chat.busy"))
        assert kernel.value(LISTED) == {"magic": [False, ""], "bang": [True, ""], "bash": [True, ""]}
        kernel.run("chat.undo(only=['magic', 'bang', 'bash'])")
        assert [(tmp_path / name).read_text() for name in ("magic", "bang", "bash")] == ["first"] * 3
    finally:
        kernel.close()
