"""A person has one name, whoever else comes and goes."""

from notebook_chat.banners import Banners
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.transcript import Transcript
from notebook_chat.view.browsers import Browsers, local_person
from notebook_chat.wire.envelope import Envelope


def names(arrivals, *messages):
    transcript = Transcript()
    transcript.replace(messages)
    browsers = Browsers(print, transcript, Banners(lambda: None))
    envelopes = (Envelope.model_construct(view="v", person_id=person, person_name=name) for person, name in arrivals)
    return [browsers.guest(envelope).person.name for envelope in envelopes]


def test_only_the_first_without_a_name_is_taken_for_the_machine_s_user():
    own = local_person().name
    arrivals = [("p", "Pat"), ("a", "Anonymous Io"), ("b", "Anonymous Leda"), ("c", "")]
    assert names(arrivals * 2) == ["Pat", own, "Anonymous Leda", f"{own} 2"] * 2


def test_after_a_restart_each_has_the_name_that_the_transcript_shows():
    said = Message(role="person", author="Anonymous Leda", author_id="b")
    assert names([("b", "Anonymous Leda"), ("a", "Anonymous Io")], said) == ["Anonymous Leda", local_person().name]


def test_a_newcomer_who_is_first_after_a_restart_gives_the_name_back():
    own = local_person().name
    said = Message(role="person", author=own, author_id="a")
    arrivals = [("b", "Anonymous Leda"), ("a", "Anonymous Io")]
    # Until the other comes, it may be the machine's user in a new browser.
    assert names(arrivals * 2, said) == [own, own, "Anonymous Leda", own]
    also_said = Message(role="person", author=own, author_id="b")
    assert names(arrivals * 2, said, also_said) == [own, "Anonymous Io"] * 2
