from playwright.sync_api import expect

from tests.support.replies import command, permission, printed, prints, sign_in_link, step_of, subagent, tool
from tests.support.scripted import update
from tests.support.shell import button, play, start

AT_END = "box => box.scrollTop > 0 && box.scrollHeight - box.scrollTop - box.clientHeight < 8"


def test_a_subagent_asks_prints_and_is_searched_and_a_link_opens_on_a_click(notebook):
    nb, chat = start(notebook)
    page = f"{nb.page.url.split('/lab')[0]}/api?state=1"
    reply = play(
        chat,
        step_of("", subagent("z", "Watch"), toolResponse={"isAsync": True}),
        subagent("a", "Check the data"),
        *(step_of("a", tool(name, f"Read {name}", printed(f"{name} holds okapis"), kind="read")) for name in "xy"),
        step_of("a", subagent("b", "Run the tests", status="in_progress")),
        step_of("b", command("1", "pytest", status="pending")),
        {"say": "Meanwhile, the plan."},
        permission("1", allow_once="Allow", reject_once="Reject"),
        prints("1", "".join(f"test {number} 😀 \x1b[32mok\x1b[0m\n" for number in range(900)) + "10%"),
        {"gate": "more"},
        prints("1", "\r90%"),
        {"gate": "end"},
        prints("1", "\n", exit_code=3),
        update("tool_call_update", toolCallId="b", status="completed"),
        sign_in_link(page),
    )
    card = reply.get_by_role("button", name="Check the data · 4 steps")
    inner = reply.get_by_role("group", name="Steps of Check the data").get_by_role("group", name="Steps of Run")
    in_background = reply.get_by_role("img", name="Started in the background")
    expect(card).to_contain_text("Needs you")
    expect(in_background).to_be_visible()
    expect(card).to_have_attribute("aria-expanded", "false")
    button(reply, "Go there").press("Enter")
    expect(inner.get_by_role("group", name="Run this command?")).to_be_focused()
    button(inner, "Allow").click()

    output = inner.locator(".printed")
    expect(output).to_contain_text("test 899 😀 ok\n10%")
    expect(card).to_contain_text("pytest")
    nb.agents.open_gate("more")
    expect(output).to_contain_text("test 899 😀 ok\n90%")
    nb.page.wait_for_function(AT_END, arg=output.element_handle())
    nb.agents.open_gate("end")

    expect(chat.root.get_by_text("Bot asks you to sign in")).to_be_visible()
    expect(output).to_have_count(0)
    assert len(nb.page.context.pages) == 1
    with nb.page.context.expect_page() as opened:
        chat.button("Open 127.0.0.1").click()
    expect(opened.value).to_have_url(page)
    opened.value.close()
    expect(reply).to_contain_text('{"action": "accept"}')
    chat.button("Dismiss").click()
    expect(in_background).to_have_count(0)

    chat.button("Search").click()
    chat.root.get_by_role("searchbox").fill("y holds okapis")
    expect(reply.get_by_text("y holds okapis")).to_be_visible()
    expect(reply.get_by_role("button", name="Looked around · 2 steps")).to_be_visible()
    reply.get_by_role("button", name="Run the tests · 1 step").click()
    expect(inner).to_contain_text("pytest · Exit code 3 · Allowed")
