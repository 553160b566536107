"""Keeps the transcripts of a notebook that a chat may be about to replace in their cell."""

from . import homes
from .homes import Home, lines_of
from .journal import ChatEntry, ConversationEntry
from .place import Place
from .record import messages_of


def transcripts(place: Place) -> None:
    ours, done = place.home, {place.home.id, place.match.id}
    if all(chat in done for cell in place.notebook.cells for chat in cell.chats):
        return
    finder = place.finder()
    unclaimed = {home.id: home for home in finder.unclaimed()}
    for cell in place.notebook.cells if finder.saved_cell is None else [finder.saved_cell]:
        for order, chat in enumerate(cell.chats):
            known = [home for home in finder.homes if home.id == chat]
            # Another cell has it, or may yet take over its journal.
            spoken_for = any(
                finder.ties.of(home) or not (finder.saved_cell or finder.ties.stands(home)) for home in known
            )
            if chat in done or (spoken_for and chat not in unclaimed):
                continue
            done.add(chat)
            records = [record for record in place.notebook.find(chat).records if record.conversation]
            if not (records and (conversation := records[0].conversation) and (messages := messages_of(records))):
                continue
            if home := unclaimed.pop(chat, None):
                home.file_of_journal.shelve(conversation, messages)
                continue
            key, config = records[-1].key, records[-1].config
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
