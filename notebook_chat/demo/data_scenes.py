"""The scenes that work on the user's own data, through the same tools as any agent."""

import ast
import difflib
import itertools
import json
import os
import re
from dataclasses import dataclass

from ..conversation.texts import fenced
from .session import Session

_NUMBER = re.compile(r"commonest '-?(?:[1-9][\d,]*|0)(?:\.\d+)?'")
_SAMPLE = (
    'import pandas as pd\n\nsales = pd.DataFrame({"month": ["Jan", "Feb", "Mar"], "amount": [120.0, 135.5, None]})'
)


@dataclass
class Column:
    name: str
    dtype: str
    code: str  # picks it out of its table
    statistics: str = ""

    @property
    def is_numeric(self) -> bool:
        return self.dtype.lower().startswith(("int", "uint", "float", "double"))

    @property
    def missing(self) -> str | None:
        found = re.match(r"([1-9][\d,]*) missing", self.statistics)
        return found[1] if found else None

    @property
    def has_numbers_as_text(self) -> bool:
        mixed = re.search(r"holds .*(?:float|int).*str", self.statistics)
        return bool(mixed or (not self.is_numeric and _NUMBER.search(self.statistics)))


@dataclass
class Table:
    name: str
    shape: str
    is_pandas: bool
    columns: list[Column]
    sampled: bool


def describe(session: Session) -> None:
    session.think("First, which tables are in the kernel?", "Types are free; values need approval.", "Then the gaps.")
    if not (table := _look(session, values=True)):
        return
    rows = [f"| {_code(c.name)} | {_code(c.dtype)} | {_code(c.statistics)} |" for c in table.columns[:20]]
    session.say(f"`{table.name}` has {table.shape.replace('×', 'rows and')} columns.\n\n")
    session.say("\n".join(["| Column | Type | Values |", "|---|---|---|", *rows]) + "\n\n")
    findings = [
        f"- {_code(c.name)} holds numbers as text, so sums go wrong." for c in table.columns if c.has_numbers_as_text
    ]
    findings += [f"- {_code(c.name)} has {c.missing} missing." for c in table.columns if c.missing]
    if table.sampled:
        findings.append("- The table is large, so these figures are of a sample.")
    session.say("\n".join(findings) + f"\n\nAsk me to **plot** or **clean** `{table.name}`.")


def plot(session: Session) -> None:
    session.think("The columns' types decide the chart.", "Dates suggest totals by month.", "Otherwise, a histogram.")
    if not (table := _look(session)):
        return
    named = [column for column in table.columns if _mentions(session.message, column.name)]
    columns = named + table.columns[::-1]
    number = next((column for column in columns if column.is_numeric), None)
    group = next(
        (c for c in named + table.columns if c.dtype.startswith("datetime") or (c in named and not c.is_numeric)), None
    )
    title = json.dumps(" by ".join(column.name for column in (number, group) if column), ensure_ascii=False)
    if not table.is_pandas and number:
        code = f"import matplotlib.pyplot as plt\n\nplt.hist({number.code}.drop_nulls(), bins=30);"
    elif not table.is_pandas or not columns:
        session.say(f"`{table.name}` has no column of numbers for me to plot.")
        return
    elif number and group:
        key = f'{group.code}.dt.to_period("M")' if group.dtype.startswith("datetime") else group.code
        code = f"({number.code}\n    .groupby({key}).sum().head(36)\n    .plot.bar(title={title}, figsize=(6, 2.6)));"
    elif number:
        code = f"{number.code}.plot.hist(bins=30, title={title}, figsize=(6, 2.6));"
    else:
        code = f"{columns[0].code}.value_counts().head(12).plot.barh(figsize=(6, 2.6));"
    if _act(session, "run_python", code, code=code):
        session.say(f"That was drawn from your `{table.name}`. To keep it in the notebook:\n\n{fenced(code, 'python')}")


def clean(session: Session) -> None:
    steps = ["Look for problems", "Ask how to treat them", "Add a cell that cleans a copy"]
    session.think(
        "Cleaning should leave the original alone.", "Gaps are the user's call.", "A cell keeps it repeatable."
    )
    session.plan(steps, 0)
    if not (table := _look(session, values=True)) or not table.is_pandas:
        session.plan([], 0)
        session.say("My script cleans only pandas tables." if table else "")
        return
    session.plan(steps, 1)
    fields = {
        "missing": {"type": "string", "title": "Rows with missing values", "enum": ["Keep", "Drop"], "default": "Keep"},
        "duplicates": {"type": "boolean", "title": "Drop repeated rows", "default": True},
    }
    answers = session.ask(f"How should I clean {table.name}?", fields, ["missing"]) or {}
    session.plan(steps, 2)
    copy = f"{table.name}_clean"
    lines = [f"{copy} = {table.name}{'.drop_duplicates()' * bool(answers.get('duplicates'))}.copy()"]
    for column in table.columns:
        if column.has_numbers_as_text:
            picked = column.code.replace(table.name, copy, 1)
            lines.append(f'{picked} = {picked}.replace(r",(?=\\d{{3}})", "", regex=True).astype(float)')
    lines += [f"{copy} = {copy}.dropna()"] * (answers.get("missing") == "Drop")
    code = "\n".join([*lines, f"{copy}.head()"])
    outcome = _act(session, "insert_cell", code, source=code, run=True)
    session.plan(steps, 3)
    if outcome and outcome.startswith("The cell was inserted"):
        session.subject = copy
        session.say(f"The new cell made `{copy}` and left `{table.name}` as it was. **Undo** removes the cell.")


def drop(session: Session) -> None:
    session.think("This changes the table itself.", "Rows will be lost.", "The chat keeps what Undo needs.")
    if not (table := _look(session)) or not table.is_pandas:
        session.say("My script cleans only pandas tables." if table else "")
        return
    lines = [f"{table.name} = {table.name}.dropna().copy()"]
    if number := next((column.code for column in table.columns[::-1] if column.is_numeric), None):
        lines += [f'{number} = {number}.clip(upper={number}.quantile(0.99, interpolation="lower"))']
    names = (f"{table.name}_tidy{f'_{count}' * (count > 1)}.csv" for count in itertools.count(1))
    file = next(name for name in names if not os.path.lexists(name))
    code = "\n".join([*lines, f'{table.name}.to_csv("{file}", mode="x")  # never over an existing file'])
    if _act(session, "run_python", code, code=code):
        capped = ", capped its outliers" * bool(number)
        session.say(
            f"I dropped the rows of `{table.name}` that had gaps{capped} and saved `{file}`. "
            "Open a line below to see what that cost, then try **Undo**."
        )


def run(session: Session) -> None:
    if not session.message:
        session.say("Give me some code, such as `/run 6 * 7`.")
    elif _act(session, "run_python", session.message, code=session.message):
        session.say("That ran in your kernel, and added nothing to the notebook.")


def fix(session: Session) -> None:
    session.think("The traceback names what was not found.", "Something may be spelled nearly so.", "Then one edit.")
    error = (
        session.context.rpartition("<error>")[2] if "<error>" in session.context else session.use("read_last_error")[0]
    )
    cell = re.search(r"The cell(?: with id (\S+))? failed:\n(.*?)\n\n(?:-+\n\w+ +)?Traceback", error, re.S)
    wrong = re.findall(r"^(?:KeyError: |NameError: name |AttributeError: .* attribute )'([^']+)'", error, re.M)
    listing = session.use("list_variables")[0] if cell and wrong else ""
    known = re.findall(r"^(\w+): ", listing, re.M)
    for name in _tables(listing):
        if cell and _mentions(cell[2], name):
            known += [column.name for column in _read(name, session.use("inspect_variable", name=name)[0]).columns]
    close = difflib.get_close_matches(wrong[-1], known, 1) if wrong else []
    if not (cell and close):
        session.say(
            "My script fixes only a mistyped variable or column in a cell that failed. A real agent can do more."
        )
        return
    source = re.sub(rf"(?<!\w){re.escape(wrong[-1])}(?!\w)", lambda _: close[0], cell[2])
    session.say(f"There is no {_code(wrong[-1])}, but there is {_code(close[0])}.\n\n")
    if session.message.startswith("Explain"):
        return
    outcome = _act(session, "edit_cell", source, cell_id=cell[1] or "", old_source=cell[2], source=source, run=True)
    if outcome and outcome.startswith("The cell was edited"):
        session.say("The cell now runs.")


def _act(session: Session, tool: str, shown: str, /, **arguments: object) -> str | None:
    """What the tool said, if it worked. Otherwise the code is offered."""
    if session.config["mode"] == "plan":
        session.say(f"In Plan mode I change and run nothing. This is the code:\n\n{fenced(shown, 'python')}")
        return None
    text, worked = session.use(tool, **arguments)
    if "Traceback" in text and not worked:
        session.say(f"That failed with {_code(text.splitlines()[-1])}.")
    elif not worked:
        session.say(f"That was not done. Here is the code, should you want it:\n\n{fenced(shown, 'python')}")
    return text if worked else None


def _look(session: Session, *, values: bool = False) -> Table | None:
    """The table that the message names, or else the last one talked about, or else the newest."""
    listing, worked = session.use("list_variables")
    if not (names := _tables(listing)):
        reason = f"I found no DataFrame. Run this, then ask again:\n\n{fenced(_SAMPLE, 'python')}"
        session.say(reason if worked else f"I cannot see your variables. {listing}")
        return None
    wanted = [name for name in names if _mentions(session.message, name) or f"<variable>\n{name}:" in session.context]
    name = session.subject = wanted[0] if wanted else session.subject if session.subject in names else names[-1]
    text, worked = session.use("inspect_variable", name=name, values=values)
    if values and not worked:
        session.say("Without its values, I can still see its columns.\n\n")
        text, _ = session.use("inspect_variable", name=name)
    return _read(name, text)


def _read(name: str, description: str) -> Table:
    schema, _, values = description.partition("\n\n")
    statistics = dict(_entries(values.partition("\nStatistics of ")[2], r"('.*?'|.*?): ([\d,]+ missing.*)"))
    columns = []
    for position, (label, dtype) in enumerate(_entries(schema, r"('.*?'|.*?): (\S.*)")):
        # A name that is not plain text comes as Python would write it.
        is_quoted = re.fullmatch(r"(['\"]).*\1", label)
        column = ast.literal_eval(label) if is_quoted else label
        is_text = is_quoted or re.fullmatch(r"(?!\w+\(.*\)$)[^\W\d].*", label)
        key = json.dumps(column, ensure_ascii=False) if is_text else f"{name}.columns[{position}]"
        facts = re.sub(r"(\.\d{3})\d+| 00:00:00|^0 missing, ", r"\1", statistics.get(label, ""))
        columns.append(Column(column, dtype, f"{name}[{key}]", re.sub(r", (?:median|mean) [^,]+", "", facts)))
    heading = schema.partition("\n")[0]
    return Table(name, heading.partition("DataFrame ")[2], "polars" not in heading, columns, "SAMPLE" in values)


def _entries(text: str, pattern: str) -> list[tuple[str, str]]:
    return re.findall(f"^  {pattern}$", text, re.M)


def _tables(listing: str) -> list[str]:
    return re.findall(r"^(\w+): \w*DataFrame \d", listing, re.M)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _code(text: str) -> str:
    """The user's own text, kept from being read as Markdown."""
    return "`" + text.replace("`", "'").replace("|", "¦") + "`" if text else ""
