"""Every card and dialog is readable in a chat that is 400 px wide."""

import contextlib
import json

from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, tool
from tests.support import replies as own
from tests.support.model_servers import ModelServer
from tests.support.scripted import update
from tests.support.shell import button, dialog, member_menu, play, queue, run_chat, total

LONG = "quarterly_revenue_by_region_and_product_line"
CHAT = f"""{IMPORTS}
import pandas as pd
{LONG} = pd.DataFrame({{'region': ['North', 'South'], 'amount': [1.5, None]}})
ada = tool_bot('Ada Lovelace', '--steers', '--options', 'options.json')
chat = Chat(ada, bot('Guarded', agent='claude', mode='ask'), height=760); chat"""
OPTION = {
    "id": "review",
    "name": "Review every change with a second model first",
    "type": "select",
    "currentValue": "never",
    "options": [{"value": "never", "name": "Never"}],
}

# Text may scroll sideways, or end in an ellipsis after enough of it. Nothing else may hide it.
UNREADABLE = """host => {
    const found = [], walker = document.createTreeWalker(host.shadowRoot, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
        const parent = node.parentElement, range = new Range();
        if (!node.data.trim() || !parent?.checkVisibility() || parent.closest('.unseen, textarea, [inert]')) continue;
        range.selectNode(node);
        const text = range.getBoundingClientRect();
        for (let box = parent; box; box = box.parentElement) {
            const style = getComputedStyle(box), {left, right} = box.getBoundingClientRect();
            if (style.overflowX === 'auto' && !box.matches('.sheet-body')) break;
            if (style.overflowX === 'visible' && !box.matches('.shell, button')) continue;
            if (text.left < left - 1 || text.right > right + 1) {
                if (style.textOverflow !== 'ellipsis' || right - text.left < 100) found.push(node.data);
                break;
            }
            if (box.popover) break;
        }
    }
    return found;
}"""


def tour(nb, chat):
    """Shows one thing after another, and yields a name for each."""
    press = nb.page.keyboard.press
    code = f"{LONG}.dropna(inplace=True); n = 1"
    reply = play(chat, tool("run_python", code=code) | {"quiet": True})
    button(reply, "Give a reason").click()
    yield "approval"
    reply.locator(".asking .primary").click()
    reply.get_by_role("button", name=LONG, expanded=False).click()
    expect(reply.get_by_role("table")).to_be_visible()
    nb.run(1)
    button(reply, "Undo").click()
    expect(button(reply, "Replace the later work")).to_be_visible()
    yield "changes"
    press("Escape")
    button(reply, "Retry").click()
    expect(dialog(chat)).to_be_visible()
    yield "going back"
    press("Escape")
    chat.button("Edit").click()
    yield "editor"
    press("Escape")
    expect(chat.button("Edit")).to_be_focused()

    ways = [{"const": "drop", "title": f"Drop {LONG}", "description": "Loses 4,000 rows"}, {"const": "fill"}]
    plan = [{"content": f"Clean {LONG} and plot it", "priority": "high", "status": "in_progress"}]
    reply = play(
        chat,
        update("plan", entries=plan),
        own.subagent("a", f"Check {LONG} for gaps", status="in_progress"),
        own.step_of("a", own.tool("e", "Edit", own.diff(f"/data/{LONG}/clean.py", "a\n", "b\n"), status="pending")),
        own.permission("e", allow_once="Yes", allow_always="Yes, and do not ask again", reject_once="No, tell it why"),
        own.question(f"How shall I clean {LONG}?", way={"type": "string", "oneOf": ways}, note={"type": "string"}),
        own.sign_in_link(f"https://accounts.example/{LONG}"),
    )
    expect(button(reply, "Yes")).to_be_visible()
    yield "subagent"
    button(reply, "Yes").click()
    chat.send("Then plot the revenue of each region by month")
    expect(reply.get_by_role("form")).to_be_visible()
    expect(queue(chat)).to_have_count(1)
    yield "form and queue"
    button(reply, "Decline").click()
    expect(chat.button("Open accounts.example")).to_be_visible()
    yield "link"
    chat.button("Stop").click()
    expect(chat.button("Send now")).to_be_visible()
    yield "held"

    for name, control in {"cost": total(chat), "personas": chat.button("Add a persona")}.items():
        control.click()
        yield name
        press("Escape")
    chat.button("Drop queued message").click()
    for entry in ("Keep all as cells", "Undo backups", "Export", "Budget", "Always in this chat", "Delete", "Settings"):
        chat.menu(entry)
        if entry == "Settings":
            expect(chat.button("Edit Claude")).to_be_visible()
            yield "personas' defaults"
            chat.button("New persona").click()
        yield entry
        press("Escape")
    chat.menu("New chat")
    chat.menu("History")
    expect(dialog(chat)).to_contain_text("Earlier in this chat")
    dialog(chat).get_by_role("button", name="Delete ").first.click()
    yield "history"
    press("Escape")

    with contextlib.closing(ModelServer()) as server:
        chat.button("Add a persona").click()
        chat.root.get_by_role("menuitem", name="Local model").click()
        chat.root.get_by_label("Server address").fill(f"127.0.0.1:{server.server_port}")
        press("Enter")
        expect(dialog(chat)).to_contain_text("qwen3")
        yield "local model"
        dialog(chat).get_by_role("button", name="qwen3").click()
    expect(chat.root).to_contain_text("qwen3 is not installed")
    yield "install"
    chat.pick("Persona", "Guarded")
    member_menu(chat, "Guarded", "Folder settings")
    expect(dialog(chat)).to_contain_text("Runs a command")
    yield "folder"
    press("Escape")
    expect(chat.button("Trust")).to_be_visible()
    yield "trust"
    member_menu(chat, "Guarded", "Environment variables")
    expect(dialog(chat).get_by_role("checkbox").first).to_be_visible()
    yield "variables"


def open_narrow(notebook):
    nb = notebook(CHAT, "n = 5")
    (nb.folder / "options.json").write_text(json.dumps([OPTION]))
    (nb.folder / ".claude").mkdir()
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"./scripts/{LONG}.sh"}]}]}
    (nb.folder / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    chat = run_chat(nb)
    chat.root.evaluate("root => root.style.width = '400px'")
    return nb, chat


def test_no_text_is_clipped_or_overflows_at_400_px(notebook):
    nb, chat = open_narrow(notebook)
    assert {name: texts for name in tour(nb, chat) if (texts := chat.root.evaluate(UNREADABLE))} == {}
