"""What holds when the code that makes a chat is changed and run again."""

import pytest

from tests.kernel.real_kernel import Kernel
from tests.support.scripted import Agents


@pytest.fixture
def kernel(tmp_path):
    kernel = Kernel(tmp_path)
    yield kernel
    kernel.close()


def edits_unasked(kernel, persona):
    code = f"chat = Chat({persona} name='a'); chat.configure('demo', fast=True); reply = chat.ask('/edit', approve=id)"
    kernel.run(code)
    return kernel.value("all(call.approval is None for call in reply.tool_calls)")


def test_a_mode_that_is_taken_out_of_the_code_stops_holding(kernel):
    daring = "Persona('Demo', mode='auto'),"
    assert [edits_unasked(kernel, persona) for persona in (daring, "'demo',", daring)] == [True, False, True]
    kernel.restart()
    assert not edits_unasked(kernel, "'demo',")
    edits_unasked(kernel, daring)
    kernel.run("Chat(name='a')")
    assert not edits_unasked(kernel, "")


def test_a_persona_that_moves_to_another_agent_leaves_its_mode_behind(kernel, tmp_path):
    kernel.run("chat = Chat(Persona('Bot', 'claude'), name='a'); chat.configure(mode='auto')")
    kernel.run("Chat(Persona('Bot', 'kiro', command=bot().command), name='a').ask('hello')")
    assert Agents(tmp_path).received("session/prompt")[0]["config"]["mode"] == "ask"


def test_a_model_from_the_code_is_not_replaced_after_a_restart_either(kernel, tmp_path):
    for _ in range(2):
        outputs = kernel.finish(kernel.begin("chat = Chat(bot(model='depe'), name='a'); chat.ask('hello');"))
        assert "has no model 'depe'" in str(outputs)
        kernel.restart()
    assert Agents(tmp_path).prompts() == []


def test_queued_messages_come_back_held_after_a_restart(kernel, tmp_path):
    kernel.run("chat = Chat(bot(), name='a'); chat.post('hang'); chat.post('say later', attach='some notes')")
    kernel.restart()
    kernel.run("from tests.api.viewer import do, said\nchat = Chat(bot(), name='a')")
    (item,) = kernel.value("do(chat, 'hello').state.model_dump()['queue']")
    assert (item["text"], item["held"], kernel.value("chat.busy")) == ("say later", True, False)
    kernel.run(f"do(chat, 'send_queued', queued={item['id']!r})")
    assert kernel.value("said(chat)")[-2:] == ["say later", "later"]
    assert "some notes" in Agents(tmp_path).prompts()[-1]
    kernel.restart()
    assert kernel.value("Chat(bot(), name='a')._room.queue.waiting") == []


def test_turning_saving_on_keeps_the_conversation(kernel):
    kernel.run("Chat(bot(), name='a', save=False).ask('say one');")
    for step in (Kernel.restart, lambda _: None):
        kernel.run("chat = Chat(bot(), name='a')")
        assert kernel.value("[message.text for message in chat.messages]") == ["say one", "one"]
        step(kernel)
