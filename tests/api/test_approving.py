import asyncio
import threading

from tests.support.scripted import bot, script, until


def permission(*kinds, call="one"):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    tool = {"toolCallId": call, "title": "rm -r data", "kind": "execute", "rawInput": {"command": "rm -r data"}}
    return {"request": "session/request_permission", "params": {"toolCall": tool, "options": options}}


def test_the_function_sees_the_diff_on_the_callers_thread(make_chat):
    seen = []

    def approve(request):
        seen.append((request.persona, request.kind, request.paths, request.diffs[0].new, threading.current_thread()))
        return True

    reply = make_chat(bot()).ask("edit", approve=approve)
    assert seen == [("Bot", "edit", ["clean.py"], "m = nanmean(x)\n", threading.current_thread())]
    assert reply.text.endswith("allow_once.")
    assert reply.tool_calls[0].status == "completed"


def test_with_nobody_to_answer_the_request_is_rejected_and_the_transcript_says_so(make_chat):
    reply = make_chat(bot()).ask("edit")
    approval = reply.tool_calls[0].approval
    assert (reply.text.endswith("reject_once."), approval.state) == (True, "rejected")
    assert "approve=" in approval.reason


def test_a_function_that_asks_or_fails_rejects(make_chat):
    chat = make_chat(bot())
    approval = chat.ask("edit", approve=lambda request: chat.ask("may I?")).tool_calls[0].approval
    assert approval.state == "rejected"
    assert "cannot be called from inside an approve function" in approval.reason


def test_yes_never_becomes_always(make_chat):
    reply = make_chat(bot()).ask(script(permission("allow_always", "reject_once")), approve=lambda request: True)
    assert '"outcome": "cancelled"' in reply.text


def test_an_async_function_works_with_ask_async(make_chat):
    async def approve(request):
        return request.input == "rm -r data"

    asking = make_chat(bot()).ask_async(script(permission("allow_once", "reject_once")), approve=approve)
    assert '"optionId": "allow_once"' in asyncio.run(asking).text


def test_stop_cancels_every_open_approval_and_the_next_message_works(make_chat, agents):
    chat, never = make_chat(bot()), threading.Event()
    asked = [permission("allow_once", call=call)["params"] for call in ("one", "two")]
    chat.post(script({"requests": asked}), approve=lambda request: never.wait())
    until(lambda: chat.messages[1:] and len(chat.messages[-1].tool_calls) == 2)
    chat.stop()
    never.set()
    assert [entry["result"] for entry in agents.log() if "result" in entry] == [
        {"outcome": {"outcome": "cancelled"}}
    ] * 2
    assert [call.approval.state for call in chat.messages[-1].tool_calls] == ["cancelled"] * 2
    assert chat.ask("say fine").text == "fine"
    assert len(agents.started()) == 1


def test_two_requests_about_one_call_are_shown_one_after_the_other(make_chat, agents):
    chat, shown = make_chat(bot()), []

    def approve(request):
        shown.append(chat.messages[-1].tool_calls[0].approval.id)
        return True

    chat.ask(script({"requests": [permission("allow_once")["params"]] * 2}), approve=approve)
    assert len(set(shown)) == 2
    assert [entry["result"]["outcome"]["optionId"] for entry in agents.log() if "result" in entry] == ["allow_once"] * 2


def test_a_question_that_nobody_can_answer_is_declined(make_chat):
    form = {"mode": "form", "message": "Which?", "requestedSchema": {"properties": {"name": {"type": "string"}}}}
    reply = make_chat(bot()).ask(script({"request": "elicitation/create", "params": form}))
    assert '"action": "decline"' in reply.text


def test_agents_get_no_file_or_terminal_methods(make_chat, workspace):
    write = {"request": "fs/write_text_file", "params": {"path": str(workspace / "a.ipynb"), "content": "{}"}}
    assert "-32601" in make_chat(bot()).ask(script(write)).text
    assert not (workspace / "a.ipynb").exists()


def test_a_typed_no_is_not_taken_for_a_yes(make_chat):
    approval = make_chat(bot()).ask("edit", approve=lambda request: "no").tool_calls[0].approval
    assert (approval.state, "True or False" in approval.reason) == ("rejected", True)
