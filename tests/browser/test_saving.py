from playwright.sync_api import expect

from tests.support.scripted import until


def test_a_chat_comes_back_after_a_restart(notebook):
    nb = notebook("chat = Chat(bot()); chat")
    nb.run(0)
    nb.chat().send("say first words")
    expect(nb.chat().log).to_contain_text("first words")
    until(lambda: "1,240 tokens" in str(nb.json()))
    nb.save()
    nb.restart()
    nb.run(0)
    expect(nb.chat().log).to_contain_text("first words")
    assert nb.value("chat.cost") == 0.03
