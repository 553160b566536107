import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.lab import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs_from_top_to_bottom(page, workspace):
    (workspace / "page.py").write_text("\n".join(["from notebook_chat import *", *blocks(page, "python")]))
    # With no PATH and a fresh HOME, a snippet cannot start an agent that happens to be on this machine.
    env = {"HOME": str(workspace), "PATH": "", "MPLBACKEND": "agg"}
    done = subprocess.run([sys.executable, "-m", "IPython", "page.py"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "text", [block for page in PAGES for block in blocks(page, "toml")], ids=lambda text: text[:20]
)
def test_the_settings_in_the_docs_have_no_mistake(text, make_chat, workspace):
    (workspace / ".config").mkdir()
    (workspace / ".config/notebook_chat.toml").write_text(text)
    names = re.findall(r"^\[personas\.(\w+)\]", text, re.M)
    assert make_chat(*names).roster == names


USE_THE_ADDITIONS = """
from notebook_chat import Chat, cli
from tests.kernel.support import tool_bot, use

rows = [1, 2, 3]
reply = Chat(tool_bot()).ask(use("count_rows", name="rows"), approve=lambda request: True)
print(reply.tool_calls[0].output[0].text)
cli.main(["agents"])
"""


def test_one_file_adds_a_tool_and_one_an_agent(workspace):
    package = shutil.copytree(ROOT / "notebook_chat", workspace / "notebook_chat")
    for path, code in blocks(ROOT / "docs/developing.md", r"python (\S+)"):
        (package / path).write_text(code)
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", USE_THE_ADDITIONS], env=env, capture_output=True, text=True)
    assert done.stdout.splitlines()[:1] == ["3"], done.stdout + done.stderr
    assert re.search(r"Example +no +notebook-chat install example", done.stdout)


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`([\w/]+\.(?:py|ts))`", (ROOT / "docs/architecture.md").read_text())
    assert [name for name in names if not [*ROOT.glob(f"notebook_chat/**/{name}"), *ROOT.glob(f"js/src/{name}")]] == []


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading():
    def leads_somewhere(page, link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    prose = {page: re.sub(r"`[^`\n]*`", "", page.read_text()) for page in PAGES}
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):]+)\)", prose[page])]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page_and_the_code_names_no_other():
    def named_in(*files):
        return {name for file in files for name in re.findall(r"\bdocs/([\w-]+\.md)", file.read_text())}

    pages = {page.name for page in (ROOT / "docs").glob("*.md")}
    assert named_in(ROOT / "README.md") == pages
    assert named_in(*ROOT.glob("notebook_chat/**/*.py"), *ROOT.glob("js/src/**/*.ts*")) <= pages
