"""Everything the view shows beside the messages."""

from collections.abc import Sequence
from typing import Literal

from ..agents.setup.status import Readiness
from ..agents.vendors.base import Effect
from ..conversation.controls import ContextUse, Option, PlanStep, Quota, SlashCommand
from ..conversation.cost import Spending
from ..conversation.messages import Failure, Person
from ..conversation.outgoing import Steer
from ..conversation.parts import Access, Level
from ..engine.member import Status
from ..shape import Shape

SaveMode = Literal["notebook", "local", "off"]


class PersonaState(Shape):
    name: str
    agent: str | None  # its catalog name, if it has one
    defined: bool  # False once it has left the settings or the code
    status: Status
    failure: Failure | None  # of its last start or turn
    running: bool
    context: ContextUse | None
    plan: list[PlanStep]
    account: str | None  # who pays
    quota: list[Quota]
    keys: dict[str, bool]  # API key variables in the kernel that the agent reads, and whether each is passed on
    waits_for_budget: bool
    may_lack_variables: bool  # it has failed, and has not yet answered
    takes_images: bool | None  # None until it has started
    in_turn: bool
    steerable: bool  # that turn can take a message


class Controls(Shape):
    options: list[Option]
    commands: list[SlashCommand]


class Offer(Shape):
    """A persona in the add menu."""

    name: str
    agent: str | None
    description: str
    state: Readiness
    installable: bool  # its version can be chosen


class SetupProgress(Shape):
    """An install or a sign-in that is under way."""

    persona: str
    stage: Literal["install", "sign_in", "start"]
    text: str = ""  # what is being fetched, or what the login shows
    fraction: float | None = None
    link: str = ""
    code: str = ""  # to be entered at the link
    takes_input: bool = False
    has_menu: bool = False


class FolderFile(Shape):
    path: str
    effects: Sequence[Effect]


class LinkRequest(Shape):
    """A page that an agent wants the person to open."""

    id: str
    persona: str
    message: str
    url: str
    host: str
    opened: bool


class TrustRequest(Shape):
    """An agent waits to hear whether it may load its folder's settings."""

    id: str
    persona: str
    folder: str
    files: list[FolderFile]
    binding: Literal["endpoint", "unavoidable"] | None  # why it cannot start without them


class Chip(Shape):
    """An attachment, without its content."""

    kind: str
    label: str
    summary: str
    needs: Access | None


class Queued(Shape):
    id: str
    text: str
    to: list[str]
    author: str
    attachments: list[Chip]
    held: bool  # after Stop it waits for a click
    steer: Steer | None
    could_steer: bool  # a persona of its that is `steerable`
    waits_for_answer: bool  # it steers a turn once what is open there has been answered
    editing: bool
    problem: str  # why it could not go


class BannerAction(Shape):
    label: str
    opens: Literal["budget"] | None = None  # a dialog, in place of being sent back


class Banner(Shape):
    """A message about the chat itself, shown under the header until it is dismissed."""

    id: str
    level: Level = "warning"
    text: str
    actions: list[BannerAction] = []


class Grant(Shape):
    """An "Always in this chat"."""

    id: str
    label: str


class StaleCell(Shape):
    """It ran before a change to something that it read. Each list of names is cut short."""

    id: str
    changed: list[str]
    inherited: list[str]  # what it read from cells that are out of date themselves
    rests_on: list[str]  # those cells
    repeats: list[str]  # what another run would change a second time
    replies: list[str]  # that made the changes


class Limits(Shape):
    message_chars: int
    upload_bytes: int
    import_bytes: int


class State(Shape):
    """Each field is sent again only when it has changed."""

    conversation: str  # the id of the one on show
    deleted: list[str]  # the ids of conversations, so that each browser forgets what was typed in them
    title: str  # empty until an agent or a person names the chat
    notebook: str | None  # the file's name
    anchor: str | None  # marks the cell's static transcript, which the view hides
    draft_key: str | None  # names the chat across restarts, for the browser's copy of a draft; None with save=False
    personas: list[PersonaState]  # the roster
    controls: dict[str, Controls]  # by persona
    offers: list[Offer]  # every persona that could be added or mentioned, the roster's too
    setup: list[SetupProgress]
    link_requests: list[LinkRequest]
    trust_requests: list[TrustRequest]
    active: str | None  # whom Python addresses; a view starts from it, and follows it while one person is present
    mention_pattern: str  # with flags "gi"; group 1, where it matched, is a mentioned name
    people: list[Person]
    mention_only: bool
    busy: bool
    queue: list[Queued]
    under_cell: list[str]  # the questions whose replies a running `%%chat` cell shows
    spending: Spending
    budget: float | None
    banners: list[Banner]
    save: SaveMode
    kernel: Access
    grants: list[Grant]
    allowances: dict[str, str]  # what "Allow for this turn" lets each running reply do, by its id: "run code"
    edits_cells: bool
    stale: list[StaleCell]  # from the top
    loose: dict[str, list[str]]  # the variables whose values no cell gives, by the reply that last changed them
    undo_bytes: int  # about what the copies for Undo take, in memory and on disk
    last_error: str | None  # "KeyError: 'amount'", from the cell that last failed; offered as "Fix this error"
    closed: bool
    limits: Limits
