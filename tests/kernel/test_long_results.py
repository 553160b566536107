"""A long result comes in pages, and none of it is out of reach."""

import re

from notebook_chat import Chat
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import run, told, tool_bot, use
from tests.support.scripted import Agents

NEXT = re.compile(r'\n\[[^\n]*read_more\(result="(\w+)", page=(\d+)\)[^\n]*\]\n?')


def test_the_pages_of_a_long_result_add_up_to_all_of_it(agents):
    chat = Chat(tool_bot(), kernel="auto")
    chat.ask(run("for n in range(9000): print(n, '売上')\n1 / 0"))
    pages = [told(agents)]
    start, result, _, end = NEXT.split(pages[0])
    while found := NEXT.search(pages[-1]):
        chat.ask(use("read_more", result=result, page=int(found[2])))
        pages.append(told(agents))
    assert max(len(page.encode()) for page in pages) <= 15_500
    whole = "\n".join([start, *(page.rpartition("\n")[0] for page in pages[1:]), end])
    assert whole.startswith("".join(f"{n} 売上\n" for n in range(9000)))
    assert end.endswith("ZeroDivisionError: division by zero")


def test_a_result_s_pages_are_only_for_its_persona_and_go_with_the_level_and_the_conversation(tmp_path):
    kernel, agents = Kernel(tmp_path), Agents(tmp_path)

    def heard(persona, level):
        kernel.run(f"chat = Chat(tool_bot(), tool_bot('Other'), kernel={level!r}, name='a')", cellId="chat")
        kernel.run(f"chat.ask({prompt!r}, to={persona!r});")
        return "secret" in told(agents)

    try:
        prompt = run("print('secret\\n' * 9000)")
        assert heard("Bot", "auto")
        prompt = use("read_more", result=NEXT.search(told(agents))[1])
        assert [heard("Other", "auto"), heard("Bot", "schema"), heard("Bot", "auto")] == [False, False, True]
        kernel.run("from tests.api.viewer import do; do(chat, 'new_chat');")
        assert not heard("Bot", "auto")
    finally:
        kernel.close()
