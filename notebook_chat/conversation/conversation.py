"""A conversation's identity and title."""

import time
from typing import Self

from pydantic import Field

from ..shape import Frozen, later_than, new_id

_TITLE_CHARS = 200


class Conversation(Frozen):
    id: str = Field(default_factory=new_id, max_length=64)
    title: str = ""
    titled_by_person: bool = False
    changed: float = Field(default_factory=time.time)

    def titled(self, title: str, *, by_person: bool) -> Self:
        """A person's title outranks the agents'. An empty one hands the naming back to them."""
        if self.titled_by_person and not by_person:
            return self
        title = " ".join(title.split())[:_TITLE_CHARS]
        return self.but(title=title, titled_by_person=by_person and bool(title), changed=later_than(self.changed))
