import json
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from notebook_chat.conversation.catchup import Bookmark, catch_up
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.parts import Text
from notebook_chat.conversation.transcript import Transcript
from notebook_chat.storage import journal, pages
from notebook_chat.storage.notebook import SavedNotebook
from notebook_chat.storage.record import Conversation, Record, merge
from tests.properties.strategies import replies

versions = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 3), st.floats(0, 3), replies), max_size=12)


def through_the_journal(batches):
    with tempfile.TemporaryDirectory() as folder:
        file = journal.Journal(Path(folder, "chat.sqlite"))
        for batch in batches:
            file.write(None, "c", "{}", [journal.row(message) for message in batch])
        return file.messages("c")


def through_a_notebook(messages, page_size):
    records = [
        Record(
            id="a",
            key="k",
            conversation=Conversation(),
            messages=[*map(pages.bounded, messages[start : start + page_size])],
        )
        for start in range(0, len(messages), page_size)
    ]
    saved = json.dumps({"cells": [{"outputs": [{"data": pages.bundle(record)} for record in records]}]})
    return [
        message
        for record in SavedNotebook(None, lambda: json.loads(saved)).find("a").records
        for message in record.messages
    ]


@settings(max_examples=60)
@given(versions, st.data())
def test_saving_loading_and_merging_never_lose_or_duplicate_a_message(versions, data):
    created, copies = {}, {}
    for number, revision, time, reply in versions:
        fields = {"id": str(number), "revision": revision, "created": created.setdefault(number, time)}
        copies.setdefault((number, revision), reply.model_copy(update=fields))
    stores = {"journal": [], "notebook": []}
    for message in data.draw(st.permutations(list(copies.values()))):
        for store in data.draw(st.sampled_from([["journal"], ["notebook"], ["journal", "notebook"]])):
            stores[store].append(message)

    journalled = through_the_journal([message] for message in stores["journal"])
    saved = through_a_notebook(stores["notebook"], data.draw(st.integers(1, 4)))
    newest = {message.id: message for _, message in sorted(copies.items())}
    expected = sorted(newest.values(), key=lambda message: (message.created, message.id))
    assert merge(journalled, saved) == merge(saved, journalled, saved) == expected


@given(st.lists(st.floats(0, 2e9)))
def test_a_clock_that_goes_back_does_not_reorder_a_chat(times):
    transcript = Transcript()
    for time in times:
        transcript.add(Message(role="person", created=time))
    assert merge(reversed(transcript.messages)) == transcript.messages


@given(st.lists(st.sampled_from(["person", "other starts", "other ends", "ask"]), max_size=30))
def test_a_persona_is_told_each_finished_message_exactly_once(events):
    transcript, bookmark, told, missed = Transcript(), Bookmark(), "", []
    for number, event in enumerate([*events, "other ends", "ask"]):
        parts = [Text(text=f"[{number}]")]
        if event == "other ends":
            for message in missed:
                message.streaming = False
        elif event == "ask":
            prompt = transcript.add(Message(role="person", parts=parts))
            shared, bookmark = catch_up(transcript.messages, "Ada", prompt, bookmark)
            told += prompt.text + (shared.text if shared else "")
        else:
            role = "person" if event == "person" else "persona"
            missed.append(transcript.add(Message(role=role, author="Bo", parts=parts, streaming=role == "persona")))
    assert [told.count(message.text) for message in transcript.messages] == [1] * len(transcript.messages)


@given(st.integers(1, 2000), st.integers(1, 4))
def test_grouped_pages_keep_their_order_and_the_last_stands_alone(count, slots):
    groups = pages.grouped(list(range(count)), slots)
    assert (len(groups), [page for group in groups for page in group]) == (slots, list(range(count)))
    assert slots == 1 or groups[-1] == [count - 1]
