from tests.support.scripted import bot


def test_a_reply_carries_its_text_and_figures(make_chat):
    chat = make_chat(bot())
    reply = chat.ask("hello")
    assert (reply.author, reply.text, reply.thinking) == ("Bot", "Echo: hello", "Just echo it.")
    assert (reply.model, reply.tokens, reply.cost, reply.stop_reason) == ("swift", 1240, 0.03, "end_turn")
    assert [message.text for message in chat.messages] == ["hello", "Echo: hello"]
    assert (chat.roster, chat.active, chat.cost, chat.busy) == (["Bot"], "Bot", 0.03, False)
