"""A package is upgraded under a running kernel."""

import subprocess
import sys

from tests.kernel.real_kernel import Kernel

INSTALL = """
import importlib, pathlib, sys
def install(name, source=None):
    site = pathlib.Path("site").resolve()
    (site / f"{name}-99.0.dist-info").mkdir(parents=True)
    (site / f"{name}-99.0.dist-info/RECORD").write_text(f"{name}/__init__.py,,")
    if source:
        (site / name).mkdir()
        (site / name / "__init__.py").write_text(source)
    sys.path.insert(0, str(site))
    importlib.invalidate_caches()
"""
# The new pydantic finds the old one's core still loaded.
FIRST_IMPORT = """
import pydantic_core
pydantic_core.__version__ = "2.0.0"
for _ in range(2):
    try:
        from notebook_chat import Chat
    except Exception as error:
        print(type(error).__name__, error)
    if "site" not in sys.path[0]:
        install("pydantic")
"""


def test_the_import_says_to_restart_but_only_if_something_was_installed(tmp_path):
    ran = subprocess.run([sys.executable, "-c", INSTALL + FIRST_IMPORT], cwd=tmp_path, capture_output=True, text=True)
    before, after = ran.stdout.splitlines()
    assert before.startswith("SystemError")
    assert after.startswith("RestartNeeded Restart the kernel. Packages have changed since it started (pydantic)")


def test_a_library_that_is_loaded_later_says_so_too_with_no_traceback(tmp_path):
    kernel = Kernel(tmp_path, forked=False)
    try:
        kernel.run(INSTALL + "chat = Chat(bot())")
        kernel.run("for name in ('acp', 'nbformat'): install(name, 'from pydantic import NewInThisVersion')")
        (error,) = kernel.finish(kernel.begin("from notebook_chat import heavy; heavy.nbformat"))
        (line,) = error["traceback"]
        assert "Restart the kernel" in line and "NewInThisVersion" in line
        (error,) = kernel.finish(kernel.begin("chat.ask('say hello')"))
        assert "Restart the kernel. Packages have changed since it started (acp)" in error["evalue"]
        assert not kernel.value("chat.busy")
    finally:
        kernel.close()
