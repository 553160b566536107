"""Keeps the transcripts of a notebook that a new chat may be about to replace in their cell."""

from . import homes
from .homes import Home, lines_of
from .journal import ChatEntry, ConversationEntry
from .place import Place
from .record import messages_of


def transcripts(place: Place) -> None:
    finder = place.finder()
    journalled, unclaimed = {home.id for home in finder.homes}, {home.id: home for home in finder.unclaimed()}
    for cell in place.notebook.cells:
        for order, chat in enumerate(cell.chats):
            if chat in journalled and chat not in unclaimed:
                continue
            journalled.add(chat)
            records = [record for record in place.notebook.find(chat).records if record.conversation]
            if not (records and (conversation := records[0].conversation) and (messages := messages_of(records))):
                continue
            if home := unclaimed.pop(chat, None):
                home.file_of_journal.shelve(conversation, messages)
                continue
            key, config, ours = records[-1].key, records[-1].config, place.home
            home = Home(id=chat, key=key, notebook=ours.notebook, file=ours.file, seen="output", opened=1)
            home = home.but(cell=cell.id, order=order, lines=lines_of(cell.source))
            seats = [saved.onto(None) for saved in config.personas]
            entry = ChatEntry(
                id=chat, key=key, config=config, notebook=ours.notebook, conversation=conversation.id, seats=seats
            )
            head = ConversationEntry(conversation=conversation).model_dump_json()
            home.file_of_journal.write(entry.model_dump_json(), conversation.id, head, [])
            home.file_of_journal.shelve(conversation, messages)
            homes.write(home)
