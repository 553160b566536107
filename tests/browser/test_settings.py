import shlex
import tomllib

from playwright.sync_api import expect

from tests.support.scripted import bot, until
from tests.support.shell import alert, ask, dialog, options, run_chat, settings_file, start, write_settings


def test_defaults_shape_new_chats_and_never_cross_with_a_chat(notebook):
    nb = notebook("first = Chat('Ada'); first", "second = Chat(); second")
    write_settings(nb, "Ada", top="# my own note\n")
    file, chat = settings_file(nb), run_chat(nb)
    untouched = file.read_text()
    chat.input.click()
    chat.pick("Effort", "Low")
    ask(chat, "local only")
    assert file.read_text() == untouched

    chat.menu("Settings")
    chat.root.get_by_label("Default persona").select_option("Ada")
    until(lambda: "default_persona" in file.read_text())
    chat.button("Edit Ada").click()
    chat.root.get_by_label("Default model").select_option("Deep")
    for model in ("Deep", "Swift"):
        chat.root.get_by_role("checkbox", name=model).check()
    chat.button("Save").click()
    expect(chat.button("Edit Ada")).to_contain_text("deep · 2 allowed")
    chat.button("Close").click()
    assert "# my own note" in file.read_text()
    assert tomllib.loads(file.read_text())["personas"]["Ada"]["allowed_models"] == ["deep", "swift"]
    expect(chat.picker("Model")).to_have_text("Swift")
    expect(chat.picker("Effort")).to_have_text("Low")

    fresh = run_chat(nb, 1, 1)
    expect(fresh.picker("Persona")).to_have_text("Ada")
    ask(fresh, "from the defaults")
    assert nb.agents.received("session/prompt")[-1]["config"]["model"] == "deep"
    fresh.picker("Model").click()
    expect(options(fresh)).to_have_text(["Swift", "Deep"])


def test_a_form_stays_open_when_an_earlier_change_is_answered(notebook):
    _, chat = start(notebook, "chat = Chat(); chat")
    chat.menu("Settings")
    chat.root.get_by_label("Default persona").evaluate(
        """select => {
            select.value = "Demo";
            select.dispatchEvent(new Event("change"));
            select.getRootNode().querySelector("[aria-label='Edit Claude']").click();
        }"""
    )
    chat.root.get_by_label("Instructions").fill("Be brief.")
    chat.button("Save").click()
    expect(chat.root.get_by_label("Default persona")).to_have_value("Demo")


def test_a_custom_persona_is_made_used_and_deleted(notebook):
    nb, chat = start(notebook, "chat = Chat(); chat")
    field = chat.root.get_by_label
    chat.button("Add a persona").click()
    chat.root.get_by_role("menuitem", name="New persona").click()
    field("Name", exact=True).fill("claude")
    chat.button("Save").click()
    expect(alert(chat, "There is already a persona called claude")).to_be_visible()
    field("Name", exact=True).fill("Reviewer")
    chat.picker("Agent").select_option("Another ACP agent")
    field("Command").fill("unclosed 'quote")
    field("Instructions").fill("Be strict.")
    chat.button("Save").click()
    expect(alert(chat, "The command cannot be read")).to_be_visible()
    field("Command").fill(shlex.join(bot("Reviewer").command))
    chat.button("Save").click()
    expect(chat.button("Edit Reviewer")).to_be_visible()
    nb.page.keyboard.press("Escape")
    expect(dialog(chat)).to_be_hidden()

    chat.button("Add Reviewer").click()
    ask(chat, "as instructed")
    assert "Be strict." in nb.agents.prompts("Reviewer")[0]

    chat.menu("Settings")
    chat.button("Edit Reviewer").click()
    chat.button("Delete persona").click()
    assert "Reviewer" in settings_file(nb).read_text()
    chat.button("Delete permanently").click()
    expect(chat.button("Edit Claude")).to_be_visible()
    assert "Reviewer" not in settings_file(nb).read_text()


def test_a_mistake_in_the_file_is_named_and_the_chat_still_opens(notebook):
    nb = notebook("chat = Chat(); chat")
    write_settings(nb, "Ada", top='default_persona = "ada"')
    file = settings_file(nb)
    file.write_text(file.read_text() + 'efort = "low"\n', encoding="utf-8-sig", newline="\r\n")
    chat = run_chat(nb)
    banner = chat.root.get_by_role("status").filter(
        has_text="personas.Ada.efort is not a setting. Did you mean effort?"
    )
    banner.get_by_role("button", name="Dismiss").click()
    expect(banner).to_be_hidden()
    ask(chat, "it works anyway")
