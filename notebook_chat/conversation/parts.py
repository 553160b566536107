"""The pieces a message is made of."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from ..shape import Shape, new_id

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # SVG could hold a script

Level = Literal["info", "warning", "error"]
Access = Literal["off", "schema", "ask", "auto"]  # to the live kernel, lowest first
BEYOND_SCHEMA = ("ask", "auto")  # values, code and cells are within reach, with approval or without
Answer = str | bool | int | float | list[str]


class Image(Shape):
    type: Literal["image"] = "image"
    mime: str
    data: str = Field(repr=False)  # base64


class Text(Shape):
    """Markdown in a reply; plain text in a person's message and in a tool's output."""

    type: Literal["text"] = "text"
    text: str
    pictures: dict[str, Image] | None = None  # those of the agent's folder that a reply shows, by their address in it


class Thinking(Shape):
    type: Literal["thinking"] = "thinking"
    text: str
    seconds: float | None = None  # None while it streams


class Notice(Shape):
    type: Literal["notice"] = "notice"
    level: Level = "info"
    title: str
    detail: str = ""
    compaction: bool = False
    sent_back: bool = False  # the answer before it did not fit its type, and the agent was asked for another
    steered_by: str | None = None  # it only marks where this message went into the reply


class Attachment(Shape):
    """Context that a person sent along. `text` and `image` are exactly what the agent gets."""

    type: Literal["attachment"] = "attachment"
    kind: Literal["variable", "file", "cell", "error", "image", "object"]
    label: str
    summary: str = ""  # "DataFrame 48,210 × 9"
    text: str = ""
    image: Image | None = None
    needs: Access | None = None  # the lowest `kernel=` under which it may be sent; None goes by its kind
    upload: str | None = None  # the temporary copy that `text` names
    left_out: bool = False  # this copy came from a notebook, which does not hold its content
    cell_id: str | None = None  # of the cell that it comes from
    pointer: bool = False  # it only says which cell was active, and holds nothing of it

    @property
    def caption(self) -> str:
        """The summary, unless it quotes the content."""
        return "" if self.kind in ("cell", "error") else self.summary

    def fits(self, access: Access) -> bool:
        needs = self.needs or ("ask" if self.kind in ("variable", "cell", "error") else "off")
        return get_args(Access).index(access) >= get_args(Access).index(needs)


class Diff(Shape):
    type: Literal["diff"] = "diff"
    path: str
    old: str = ""
    new: str = ""


class Chart(Shape):
    library: str  # "plotly", "vega" or "bokeh"; "svg" for a drawing, which has only its picture
    spec: str = Field(default="", repr=False)  # JSON with its data, gzipped, as base64; empty if it cannot be drawn
    pictured: bool = False  # the next output is its picture


class Html(Shape):
    """Rich output from the kernel. Untrusted: whoever shows it sanitises it, or shows `text`, which the agent reads."""

    type: Literal["html"] = "html"
    html: str
    text: str = ""
    markdown: str | None = None  # shown instead of `html`
    chart: Chart | None = None  # the same, and `text` describes it


Output = Annotated[Text | Image | Diff | Html, Field(discriminator="type")]


class Choice(Shape):
    id: str
    label: str
    kind: Literal["allow_once", "allow_always", "reject_once", "reject_always"]
    for_turn: bool = False  # it also allows such steps for the rest of the turn
    hint: str = ""  # what choosing it means, where the label does not say


class Approval(Shape):
    id: str = Field(default_factory=new_id)
    question: str
    choices: list[Choice]
    names_action: bool = False  # the question already says what the call's title does
    state: Literal["pending", "allowed", "rejected", "cancelled"] = "pending"
    chosen: str | None = None  # a choice's id
    by: str | None = None  # who answered
    reason: str = ""  # the person's for rejecting it, or why it was settled without one
    takes_reason: bool = False  # in the tool's result. Otherwise a reason follows as a message
    editable: bool = False
    edited: bool = False  # the call holds the person's code in place of the agent's
    again: str = ""  # why it asks although such steps are allowed for the turn

    def ask_again(self, why: str) -> None:
        self.again, self.choices = why, [choice for choice in self.choices if not choice.for_turn]


class CellPlace(Shape):
    """Its neighbours' ids, nearest first, since any one of them may go."""

    number: int = 0  # 0 is unknown
    above: list[str] = []
    below: list[str] = []


class CellState(Shape):
    """A cell on one side of a step, as it was when last seen there."""

    present: bool = True
    source: str | None = None  # None is the step's own. Any other is later work that was overwritten
    kind: str = ""
    metadata: str | None = None  # JSON
    digest: str | None = None  # of its outputs, count and attachments, which are not saved. Empty if it has none
    place: CellPlace = Field(default_factory=CellPlace)


class CellChange(Shape):
    """What Undo needs to take back one step in the notebook."""

    cell_id: str
    action: Literal["inserted", "edited", "moved", "deleted"] = "edited"
    before: str | None = None  # None for an inserted cell
    after: str
    undone: bool = False
    too_large: bool = False  # for Undo, so its sources are left empty
    old_number: int = 0  # 0 where it was not in the notebook, or that is unknown
    new_number: int = 0
    old: CellState = Field(default_factory=CellState)
    new: CellState = Field(default_factory=CellState)

    @property
    def current(self) -> CellState:
        return self.old if self.undone else self.new

    @model_validator(mode="after")
    def _read_first_form(self) -> Self:
        """The first release saved only the sources."""
        if self.before is None and "action" not in self.model_fields_set:
            self.action, self.old = "inserted", CellState(present=False)
        return self


class ToolCall(Shape):
    type: Literal["tool"] = "tool"
    id: str = Field(default_factory=new_id)
    title: str
    kind: str = "other"  # ACP's kinds: read, edit, delete, move, search, execute, think, fetch, other
    status: Literal["pending", "in_progress", "completed", "failed", "cancelled"] = "pending"
    input: str = ""
    language: str = ""  # of `input`
    arguments: dict[str, str] = {}  # what a command is given beside `input`, such as its folder
    output: list[Output] = []
    left_out: bool = False  # this copy came from a notebook, which does not hold what the tool returned
    paths: list[str] = []
    note: str = ""  # shown beside the title: "Waiting for the running cell"
    caution: str = ""  # what it may do that cannot be undone, said before it runs
    cell_id: str | None = None  # of the cell that it is about
    approval: Approval | None = None
    allowed_for_turn: bool = False  # so nobody was asked about this step
    subject: str = ""  # what it looks at, in words that may stand in a list: "`sales`"
    cell_change: CellChange | None = None
    parent: str | None = None  # the id of an earlier card in the message: that of the subagent whose step this is
    subagent: Literal["foreground", "background"] | None = None  # one in the background goes on once its call is done
    exit_code: int | None = None
    signal: str | None = None  # that ended the command

    @property
    def code(self) -> str:
        """What one of our tools is to run, or to put in a cell."""
        return next((part.new for part in self.output if isinstance(part, Diff)), self.input)

    def replace_code(self, code: str) -> None:
        if diff := next((part for part in self.output if isinstance(part, Diff)), None):
            diff.new = code
        else:
            self.input = code


class FieldOption(Shape):
    value: str
    label: str
    description: str = ""


class FormField(Shape):
    name: str
    label: str
    description: str = ""
    kind: Literal["text", "number", "integer", "boolean", "select", "multiselect"]
    options: list[FieldOption] = []
    required: bool = False
    default: Answer | None = None
    minimum: float | None = None  # of a number, of a text's length, or of how many are chosen
    maximum: float | None = None
    format: Literal["email", "uri", "date", "date-time"] | None = None
    pattern: str | None = None  # in JavaScript's syntax, so the view checks it


class Question(Shape):
    """A small form that an agent asks the person to fill in."""

    type: Literal["question"] = "question"
    id: str = Field(default_factory=new_id)
    message: str
    fields: list[FormField] = []
    state: Literal["pending", "answered", "declined", "cancelled"] = "pending"
    answers: dict[str, Answer] = {}
    by: str | None = None


Part = Annotated[
    Text | Thinking | Image | Notice | Attachment | ToolCall | Question,
    Field(discriminator="type"),
]
