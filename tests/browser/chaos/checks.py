"""What must hold after every step. Each check yields its complaints."""

import re

import pytest

from tests.browser.chaos.asked import MARK, mark_of

TURN_COST = 0.03
DOLLARS = re.compile(r"\$(\d+\.\d+)")


def nothing_unasked(asked, before, kernel, heard, views):
    """`heard` is what the agents have logged in this step. This uses up the leave that was given, so call it once."""
    yield from _sent(asked, before, kernel, heard)
    runs = kernel["runs"][0 if asked.restarts else len(before["runs"]) :]
    approved = [entry["result"].get("outcome", {}).get("optionId", "") for entry in heard if "result" in entry]
    for mark in runs + [mark_of(choice) for choice in approved if choice.startswith("allow")]:
        if asked.approvals[mark] > 0:
            asked.approvals[mark] -= 1
        elif not any(mark in marks for marks in asked.allowed_turns.values()):
            yield f"{mark} was run or approved unasked"
    for name, value in kernel["variables"].items():
        is_due = name in asked.exchanged or asked.restarts or mark_of(value or "") in runs
        if value != before["variables"][name] and not is_due:
            yield f"{name} became {value!r} unasked"
    for conversation in set(kernel["deleted"]) - set(before["deleted"]) - asked.deletions:
        yield f"the conversation {asked.names.get(conversation)} was deleted unasked"
    if kernel["conversation"] != before["conversation"] and not asked.switches:
        yield "another conversation is shown unasked"
    for cells in (view["added_cells"] for view in views):
        if cells and (not asked.keeps or len(set(cells)) < len(cells)):
            yield f"cells were added unasked: {cells}"


def _sent(asked, before, kernel, heard):
    paused = asked.paused - asked.released
    is_spent = before["budget"] is not None and before["spent"] >= before["budget"]
    for entry in heard:
        if entry.get("method") not in ("session/prompt", "_session/steering"):
            continue
        key = mark, persona = mark_of(entry["params"]["prompt"][-1]["text"]), entry["name"]
        if asked.sends[key] <= 0 or mark in paused:
            yield f"{mark} was sent to {persona} unasked"
        if is_spent and not (asked.changes_budget or asked.switches):
            yield f"{mark} was sent past the budget"
        if entry["method"] == "session/prompt":
            asked.sends[key] -= 1
        elif mark not in asked.steers:
            yield f"{mark} steered {persona} unasked"
    authors = {message["id"]: message["author"] for message in kernel["messages"]}
    for message in kernel["messages"]:
        for reply in message["steered"]:
            if (message["id"], reply) not in asked.steered:
                asked.steered.add((message["id"], reply))
                asked.sends[key := (mark_of(message["text"]), authors[reply])] -= 1
                if asked.sends[key] < 0 and kernel["conversation"] == before["conversation"]:
                    yield f"{key} went both into a turn and after it"


def nothing_lost(asked, kernel, views, journals):
    """`journals()` gives the text of every message in the chat's journals."""
    messages = {message["id"]: message for message in kernel["messages"]}
    places = [kernel["title"], *(item["text"] for item in kernel["queue"])]
    places += [text for message in messages.values() for text in (message["text"], *message["answers"])]
    places += [text for view in views for text in (*view["fields"], *view["unused"])]
    places += [view["cell"] for view in views if kernel["under_cell"] or not view["cell_runs"]]
    missing = asked.typed - set(MARK.findall(" ".join(places)))
    if missing and asked.switches:  # it may have gone with the conversation that was left
        left = journals() + str([view["kept_with_conversations"] for view in views])
        asked.give_up(" ".join(missing & set(MARK.findall(left))))
    if asked.conversation in kernel["deleted"]:  # and with it, all that had been sent
        asked.give_up(" ".join(missing & asked.handed_over))
    for mark in missing & asked.typed:
        yield f"{mark} was typed, and is nowhere"
    for message_id, text in asked.said[kernel["conversation"]].items():
        if messages.get(message_id, {}).get("text") != text:
            yield f"{text!r} was said, and is no longer in the conversation"
    if kernel["conversation"] in kernel["deleted"]:
        yield "a deleted conversation is back"
    for conversation in asked.deletions & set(kernel["deleted"]):
        # A message for two personas keeps its id when the second hears it in another conversation.
        others = {key for one, said in asked.said.items() if one != conversation for key in said}
        for message_id in asked.said[conversation].keys() - others:
            if message_id in journals():
                yield f"a journal still holds {asked.said[conversation][message_id]!r}, which was deleted"
    if asked.switches and asked.conversation not in kernel["deleted"]:  # which also shows that the journals are found
        kept = journals()
        for message_id, text in asked.said[asked.conversation].items():
            if message_id not in kept:
                yield f"{text!r} was said, and is in no journal"
    running = {turn["id"] for turn in kernel["turns"]}
    for message in messages.values():
        if message["streaming"] != (message["id"] in running):
            yield f"a reply is left open, or its turn is: {message}"
        if "failed inside" in message["failure"]:  # it is in no log and no alert
            yield message["failure"]
        question = messages.get(message["reply_to"], {}).get("text", "")
        if message["stop_reason"] == "end_turn" and mark_of(question) not in MARK.findall(message["text"]):
            yield f"the reply to {question!r} lacks what the agent said: {message['text']!r}"
    if running - messages.keys():
        yield "a turn runs outside the conversation"


def view_agrees(kernel, view):
    shown, cards = dict(view["messages"]), {turn["id"]: len(turn["cards"]) for turn in kernel["turns"]}
    held = {message["id"]: message for message in kernel["messages"]}
    current = [message for message in held.values() if not message["replaced"]]
    # Replaced messages are folded away, and one that steered stands inside its reply.
    own = [message["id"] for message in current if not message["steered"]]
    order = [message_id for message_id, _ in view["messages"] if message_id in own or message_id not in held]
    if order != (own[-len(order) :] if view["has_older"] else own):
        yield f"it shows the messages {order}, and the kernel has {own}"
    for message in current:
        if (seen := shown.get(message["id"])) is None or seen["is_edited"]:
            continue
        is_undone = bool(message["changes"]) and all(message["changes"].values())
        if not set(MARK.findall(message["text"])) <= set(MARK.findall(seen["text"])):
            yield f"it shows {seen['text']!r} for {message['text']!r}"
        if (seen["streaming"], seen["cards"]) != (message["streaming"], cards.get(message["id"], 0)):
            yield f"it shows {seen} for {message}"
        if is_undone != seen["changes"].endswith("Redo"):
            yield f"it shows {seen['changes']!r} for {message['changes']}"
    queue = [(mark_of(item["text"]), item["held"]) for item in kernel["queue"]]
    rows = [row and (mark_of(row), "Send now" in row) for row in view["queue"]]
    if len(rows) != len(queue) or any(row not in (None, item) for row, item in zip(rows, queue, strict=True)):
        yield f"it shows the queue {rows}, and the kernel has {queue}"
    for name in ("personas", "busy", *(["title"] if kernel["title"] else [])):
        if view[name] != kernel[name]:
            yield f"it shows the {name} {view[name]}, and the kernel has {kernel[name]}"
    if view["cell_runs"] and not kernel["under_cell"]:
        yield "its %%chat cell has not ended"
    yield from (alert for alert in view["alerts"] if "failed inside" in alert)


def footers_add_up(kernel, view):
    replies = {message["id"]: message for message in kernel["messages"] if message["role"] == "persona"}
    for reply in replies.values():
        if reply["stop_reason"] == "end_turn" and reply["cost"] != pytest.approx(TURN_COST):
            yield f"a turn cost ${TURN_COST}, and its reply says {reply['cost']}"
    footers = {key: reply["cost"] or 0 for key, reply in replies.items()}
    shown = {key: _dollars(seen["footer"]) for key, seen in view["messages"] if key in replies}
    sums = [sum(footers.values()), sum((footers | shown).values()), _dollars(view["total"])]
    if sums != pytest.approx([kernel["spent"]] * 3):
        yield f"the replies, the footers and the total come to {sums}, and the kernel has spent {kernel['spent']}"


def _dollars(text):
    return sum(map(float, DOLLARS.findall(text)))
