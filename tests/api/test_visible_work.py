"""Subagents' steps, commands' output and sign-in links."""

import json
import re

from notebook_chat.conversation.transcript import Watcher
from tests.agents.watching import state
from tests.api.viewer import do
from tests.kernel.support import tool as our_tool
from tests.kernel.support import tool_bot
from tests.support.replies import command, permission, printed, prints, sign_in_link, step_of, subagent, tool
from tests.support.scripted import bot, script, until, update

LINES = [f"{number}\n" for number in range(1, 60_001)]
GAP = "… the agent sent only parts of this output …\n"


def nesting(reply):
    titles = {call.id: call.title for call in reply.tool_calls}
    return [(call.title, titles.get(call.parent)) for call in reply.tool_calls]


def test_steps_nest_under_their_subagents_whose_words_stay_out_of_the_answer(make_chat, workspace):
    chat = make_chat(tool_bot())
    ours = {"toolName": "mcp__nbchat__list_variables"}
    listing = our_tool("list_variables") | {"quiet": True}
    reply = chat.ask(
        script(
            subagent("a", "Explore"),
            subagent("b", "Review"),
            {"say": "Hel"},
            step_of("a", subagent("c", "Dig")),
            step_of("c", tool("1", "Read deep")),
            step_of("b", update("agent_message_chunk", content={"type": "text", "text": "Looks fine."})),
            step_of("b", tool("2", "Ours", status="pending"), **ours),
            listing,
            {"say": "lo"},
            tool("3", "Mine"),
        )
    )
    _, review, *_, kernel_step, _ = reply.tool_calls
    assert nesting(reply) == [
        ("Explore", None),
        ("Review", None),
        ("Dig", "Explore"),
        ("Read deep", "Dig"),
        (kernel_step.title, "Review"),
        ("Mine", None),
    ]
    assert (reply.text, review.output[0].text) == ("Hello", "Looks fine.")
    chat.export(workspace / "chat.md")
    assert "*Explore · 2 steps*\n\n> *Dig · 1 step*\n>\n> > *Read deep*" in (workspace / "chat.md").read_text()

    later = chat.ask(script(step_of("b", tool("4", "Read on"))))
    assert nesting(later) == [("Review", None), ("Read on", "Review")]


def test_a_subagent_s_short_result_is_kept_and_one_that_was_stopped_is_not_done(make_chat):
    task = "Answer yes or no"
    reply = make_chat(bot()).ask(
        script(
            subagent("a", "Check", status="in_progress", rawInput={"prompt": task}),
            update("tool_call_update", toolCallId="a", status="completed", content=[printed(task), printed("yes")]),
            update("subagent_update", sessionId="b", state={"state": "running"}),
            update("subagent_update", sessionId="b", state={"state": "idle", "stopReason": "cancelled"}),
        )
    )
    checked, stopped = reply.tool_calls
    assert ([part.text for part in checked.output], stopped.status) == (["yes"], "cancelled")


def test_subagents_that_are_sessions_nest_with_their_approvals(make_chat):
    def within(session, step):
        return {"notify": "session/update", "params": {"sessionId": session, **step}}

    def child(name, state):
        return update("subagent_update", sessionId=name, title=name, state={"state": state})

    asking = permission("1", allow_once="Yes")
    asking["params"]["sessionId"] = "inner"
    steps = [
        child("outer", "running"),
        within("outer", tool("1", "First")),
        within("outer", child("inner", "running")),
        within("inner", tool("1", "Second", status="pending")),
        asking,
        within("inner", update("agent_message_chunk", content={"type": "text", "text": "Report"})),
        within("outer", child("inner", "idle")),
        child("outer", "idle"),
    ]
    reply = make_chat(bot()).ask(script(*steps), approve=lambda request: True)
    outer, inner = "Subagent outer", "Subagent inner"
    assert nesting(reply) == [(outer, None), ("First", outer), (inner, outer), ("Second", inner)]
    assert (reply.tool_calls[3].approval.state, reply.tool_calls[2].output[0].text) == ("allowed", "Report")
    assert "Report" not in reply.text


def test_output_is_pieced_together_however_it_is_sent(make_chat):
    def whole(call_id, text):
        return update("tool_call_update", toolCallId=call_id, _meta={"terminal_output": {"data": text}})

    def live(call_id, text):
        said = {"type": "live_output", "params": {"chunks": [{"stream": "stdout", "output": text}]}}
        return update("tool_call_update", toolCallId=call_id, status="in_progress", _meta={"toolNotification": said})

    def result(call_id, text, **raw):
        return update("tool_call_update", toolCallId=call_id, status="failed", content=[printed(text)], rawOutput=raw)

    head, overlapping, tail = ("".join(LINES[start:end]) for start, end in ((0, 200), (100, 300), (900, 1000)))
    cases = {
        "a": ([prints("a", "\x1b[31m1%"), prints("a", "\r100%\x1b[0m\n", exit_code=3)], "100%\n"),
        "b": ([prints("b", "two\n"), whole("b", "one\ntwo\nthree")], "one\ntwo\nthree"),
        "c": ([prints("c", head), whole("c", overlapping), whole("c", tail)], "".join(LINES[:300]) + GAP + tail),
        "d": ([prints("d", head + tail), whole("d", f"{head}[Clipped]")], f"{head}{tail}{GAP}[Clipped]"),
        "e": ([live("e", "a\nerr\n"), result("e", "a\nerr\nb", stdout="a\nb", stderr="err", exit_code=1)], "a\nerr\nb"),
        "f": ([live("f", head), result("f", tail, stdout=tail)], head + GAP + tail),
    }
    steps = [step for name, (sent, _) in cases.items() for step in (command(name, "run"), *sent)]
    calls = make_chat(bot()).ask(script(*steps)).tool_calls
    assert {call.id: [part.text for part in call.output] for call in calls} == {k: [v[1]] for k, v in cases.items()}
    assert [call.exit_code for call in calls] == [3, None, None, None, 1, None]


def test_a_long_output_keeps_both_ends_and_only_what_is_new_is_passed_on(make_chat, agents):
    class Counter(Watcher):
        chars = 0

        def printed(self, message, index, kept):
            self.chars += len(message.parts[index].output[-1].text) - kept

    chat, counter = make_chat(bot()), Counter()
    chat._display.room.store.transcript.watchers.append(counter)
    chat.post(script(command("a", "seq"), prints("a", "".join(LINES)), {"gate": "more"}, prints("a", "end\n")))
    call = until(lambda: next((call for m in chat.messages for call in m.tool_calls if call.output), None))
    agents.open_gate("more")
    until(lambda: not chat.busy)
    text = call.output[0].text
    assert (text[:4], text[-10:], counter.chars) == ("1\n2\n", "60000\nend\n", 4)
    start, cut, end = re.split(r"\n… ([\d,]+) characters were not kept\. A card holds 200,000.*\n", text)
    assert len(start) + int(cut.replace(",", "")) + len(end) == len("".join(LINES)) + 4


def test_output_that_comes_after_its_turn_joins_its_card(make_chat):
    chat = make_chat(bot())
    (call,) = chat.ask(script(command("a", "serve"), {"afterwards": [prints("a", "up\n")]})).tool_calls
    until(lambda: call.output)
    later = chat.ask(script(prints("a", "down\n", exit_code=0)))
    assert (call.output[0].text, call.status, later.tool_calls) == ("up\ndown\n", "completed", [])


def links(chat):
    return state(chat).link_requests


def answers(agents):
    return [entry["result"]["action"] for entry in agents.log() if "result" in entry]


def test_a_sign_in_link_waits_for_the_person_and_is_never_kept(make_chat, agents):
    chat = make_chat(bot())
    do(chat, "hello")
    done = {"notify": "elicitation/complete", "params": {"elicitationId": "e"}}
    quietly = {"afterwards": [sign_in_link("http://bank.test@localhost/in?state=SECRET"), {"gate": "in"}, done]}
    chat.ask(script(quietly).replace("SECRET", r"\u0053ECRET"))
    (link,) = until(lambda: links(chat))
    assert (link.host, link.opened, chat.busy) == ("localhost", False, False)
    for _ in range(2):
        do(chat, "answer_link", link=link.id, opened=True)
    assert (until(lambda: answers(agents)), links(chat)[0].opened) == (["accept"], True)
    agents.open_gate("in")
    until(lambda: not links(chat) and not chat.busy)
    kept = json.dumps([message.model_dump(mode="json") for message in chat._display.room.store.transcript.messages])
    assert ("The sign-in at localhost has finished" in kept, "SECRET" in kept) == (True, False)

    chat.post(script(sign_in_link("http://localhost/in")))
    do(chat, "answer_link", link=until(lambda: links(chat))[0].id, opened=False)
    chat.post(script(sign_in_link("http://localhost/in")))
    until(lambda: len(answers(agents)) == 2 and links(chat))
    chat.stop()
    assert (until(lambda: answers(agents)[2:]), answers(agents)[1], links(chat)) == (["cancel"], "decline", [])


def test_a_link_that_nobody_can_open_is_declined_with_the_reason(make_chat, agents):
    chat = make_chat(bot())
    reply = chat.ask(script(sign_in_link("http://localhost/in"), sign_in_link("javascript:alert(1)")))
    assert answers(agents) == ["decline", "decline"]
    assert (reply.parts[0].title, reply.parts[0].detail[:16]) == ("No sign-in at localhost", "Nobody was there")
    assert "does not begin with http" in reply.parts[2].detail
