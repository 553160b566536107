from playwright.sync_api import expect

from tests.support.lab import Notebook, load_lab
from tests.support.quickstart import add_persona
from tests.support.scripted import until
from tests.support.shell import TWO_BOTS, ask, start


def people(chat):
    return chat.root.get_by_role("list", name="People here").get_by_role("listitem")


def test_two_people_share_a_chat_and_routing_is_mention_only_meanwhile(notebook, second_person):
    nb, mine = start(notebook, TWO_BOTS)
    ask(mine, "while alone")
    nb.save()
    other = second_person(nb)
    theirs = other.chat()
    for chat in (mine, theirs):
        expect(people(chat)).to_have_count(2)
        expect(chat.picker("Persona")).to_have_text("People only · mention-only")
        expect(chat.log).to_contain_text("while alone")
        expect(chat.root).to_contain_text("only when they are mentioned or picked")
    their_name = people(theirs).filter(has_text="(you)").get_attribute("title").removesuffix(" (you)")
    my_name = people(mine).filter(has_text="(you)").get_attribute("title").removesuffix(" (you)")

    mine.input.fill("@Ada not sent yet")
    theirs.send("just between us")
    expect(mine.log).to_contain_text("just between us")
    expect(mine.log).to_contain_text(their_name)
    theirs.pick("Persona", "Bob")
    expect(theirs.picker("Persona")).to_have_text("Bob")
    ask(theirs, "picked")
    expect(theirs.picker("Persona")).to_contain_text("People only")
    expect(mine.picker("Persona")).to_have_text("Ada")
    expect(mine.input).to_have_value("@Ada not sent yet")
    assert [len(nb.agents.prompts(name)) for name in ("Ada", "Bob")] == [1, 1]

    mine.send("@Ada edit")
    expect(mine.button("Reject")).to_be_visible()
    theirs.button("Allow").click()
    expect(mine.log).to_contain_text("Permission answer: allow_once")
    expect(mine.button("Reject")).to_be_hidden()
    expect(mine.log).to_contain_text(f"by {their_name}")
    expect(mine.button("Stop")).to_be_hidden()
    theirs.input.press("ArrowUp")
    expect(theirs.input).to_have_value("say picked")

    card = add_persona(theirs)
    expect(card).to_contain_text("Claude is not installed")
    theirs.send("a question for the newcomer")
    expect(mine.log).to_contain_text("Claude has to be installed")
    expect(theirs.picker("Persona")).to_contain_text("People only")
    expect(card).to_be_visible()
    expect(mine.button("Install")).to_have_count(0)

    other.page.goto("about:blank")
    expect(mine.root).to_contain_text(f"{their_name} left")
    expect(mine.root).not_to_contain_text("are here")
    expect(people(mine)).to_have_count(0)
    expect(mine.picker("Persona")).to_have_text("Ada")
    mine.send("say alone again")
    until(lambda: nb.agents.prompts("Ada")[-1].endswith("say alone again"))
    expect(mine.root).not_to_contain_text(f"{their_name} left")
    authors = nb.value("[(message.role, message.author) for message in chat.messages if message.role != 'persona']")
    assert set(map(tuple, authors)) == {("person", my_name), ("person", their_name)}


def test_two_tabs_of_one_person_are_one_person(notebook, server):
    nb, chat = start(notebook, TWO_BOTS)
    nb.save()
    with nb.page.context.new_page() as tab:
        load_lab(tab, server)
        again = Notebook(server, tab, nb.path).open().chat()
        again.pick("Persona", "Bob")
        expect(chat.picker("Persona")).to_have_text("Bob")
        ask(again, "no mention needed")
        expect(chat.log).to_contain_text("no mention needed")
        expect(people(chat)).to_have_count(0)
