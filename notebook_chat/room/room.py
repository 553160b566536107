"""One chat: its parts, wired together. A room outlives its widget when the cell is run again."""

import asyncio
from typing import Any

from .. import background
from ..agents.launcher import Launcher
from ..banners import Action, Banners
from ..engine.engine import Engine
from ..folders import settings_file
from ..kernel import modules
from ..kernel.activity import activity
from ..persistence.autosave import Autosave
from ..persistence.cell_output import CellOutput
from ..persistence.history import History
from ..persistence.journal_writer import JournalWriter
from ..persistence.old_results import OldResults
from ..persistence.restore import Restore
from ..persistence.second_look import SecondLook
from ..persistence.stores import Stores
from ..storage.place import Place
from ..storage.settings import read_defaults
from ..tools.briefing import briefing_for
from ..tools.cell_undo import Cells
from ..tools.chips import Chips
from ..tools.code_runs import CodeRuns
from ..tools.kernel_tools import KernelTools
from ..tools.notebook_guard import NotebookGuard
from ..tools.open_notebook import OpenNotebook
from ..tools.reproducing import Reproducing
from ..tools.situation import Situation
from ..undo.files.source import Files
from ..undo.ledger import Ledger
from ..undo.variables.source import Variables
from ..view.browsers import Browsers
from ..view.publisher import Publisher
from ..wire.state import SaveMode, State
from .pictures import Pictures
from .setup import Setup
from .view_state import state_of


class Room:
    def __init__(self, cwd: str, place: Place, mode: SaveMode) -> None:
        self.launcher = Launcher(remembers=mode != "off")
        engine = self.engine = Engine(cwd, self.launcher)
        chat, turns = engine.chat, engine.turns
        self.store, self.roster, self.queue = engine.store, engine.roster, engine.queue
        banners = self.banners = Banners(chat.changed)
        self.setup = Setup(engine, self.launcher, banners)

        self.publisher = Publisher(chat.transcript, self._view_state, self._traits)
        browsers = self.browsers = Browsers(self.publisher.send, chat.transcript, banners)
        chat.changed.listeners.append(self.publisher.changed)
        turns.began.listeners.append(lambda _: browsers.forget_who_left())
        browsers.people_changed.listeners.append(chat.changed)
        browsers.came_or_went.listeners.append(lambda: engine.queue.editors_changed(browsers.all))
        engine.budget.checked.listeners.append(self._warn_of_budget)
        chat.unattended = browsers.unattended

        stores = self.stores = Stores(engine.store, place, mode)
        place.on_show, place.release = lambda: None if self.closed else browsers.on_show, self.close
        output = CellOutput(stores, browsers.all, lambda: bool(turns.running))
        self.autosave = Autosave(stores, JournalWriter(stores, lambda: engine.budget.spending, banners), output)
        self.old_results = OldResults(self.autosave, banners)
        self.history = History(engine, self.autosave, banners)
        self.restore = Restore(engine, self.autosave, self.old_results, banners)
        self.second_look = SecondLook(stores, self.restore, banners)
        turns.began.listeners.append(lambda _: self.second_look.withdraw_offer())
        turns.began.listeners.append(lambda _: modules.note_imports())
        output.backups.found = self.history.offer
        turns.ended.listeners.append(lambda _: self.autosave.save_soon())
        stores.moved.listeners.append(chat.changed)

        self.notebook = OpenNotebook(place, browsers.all)
        stores.live_cells = self.notebook.outline
        self.runs = CodeRuns(banners, self.close)
        self.chips = Chips(chat, self.notebook)
        self.cells = Cells(chat, self.notebook)
        self.ledger = Ledger(chat, [Variables(chat.transcript), self.cells, Files(chat, turns)])
        self.reproducing = Reproducing(chat, self.notebook)
        self.ledger.exchanged.listeners.append(self.reproducing.exchanged)
        self._tools = KernelTools(chat, turns, self.notebook, self.runs, self.ledger)
        chat.servers_for, chat.screen = self._tools.servers_for, NotebookGuard(chat, turns, place).screen
        chat.briefing = lambda: briefing_for(chat.access, place.notebook_name)
        turns.began.listeners.append(Pictures(chat).follow)
        self.situation = Situation(chat, browsers.all)
        chat.situation = self.situation.note_for
        self.runs.coming.listeners.append(self.situation.follow_run)
        self.notebook.stepped.listeners.append(self.situation.follow_step)
        activity().watchers.add(chat.changed)
        self.read_settings()

    @property
    def closed(self) -> bool:
        return self.engine.chat.closed

    async def ready(self) -> None:
        """Before anything is done for the person."""
        await self.stores.restored()
        if self.defaults.is_outdated:
            self.read_settings()

    async def rest(self) -> None:
        """Nobody can reach the chat, so end its agents once they are idle. The next message would resume them."""
        while running := self.engine.turns.running:
            await asyncio.wait([turn.task for turn in running])
        await asyncio.gather(*(member.stop_agent() for member in self.roster.members.values()), self._tools.close())

    def read_settings(self) -> None:
        self.defaults = read_defaults()
        problems = self.defaults.problems
        self.settings_problem = f"In {settings_file()}: {' '.join(problems)}" if problems else None
        self.banners.set("settings", self.settings_problem)
        self.roster.use_defaults(self.defaults.personas, self.defaults.default_persona)

    async def close(self) -> None:
        self.engine.chat.closed = True
        self.queue.hold()
        await asyncio.shield(background.spawn(self._wind_up()))  # an interrupt must not leave agents running

    async def _wind_up(self) -> None:
        await self.setup.close()
        await self.engine.end_agents()
        activity().watchers.discard(self.engine.changed)
        self.reproducing.close()
        self.runs.stop_own()
        await self._tools.close()
        self.ledger.free()
        self.engine.changed()
        self.publisher.catch_up()
        self.autosave.journal.is_open = False
        await self.autosave.flush()

    def _warn_of_budget(self, new_stage: bool) -> None:
        budget = self.engine.budget
        if new_stage or self.banners.shows("budget"):
            reached = budget.stage == "reached"
            text = budget.standing + (" Nothing more is sent until you raise it." if reached else "")
            actions: dict[str, Action] = {"Raise it": "budget"}
            self.banners.set("budget", text if budget.stage else None, "error" if reached else "warning", actions)

    def _traits(self) -> dict[str, Any]:
        return {
            "roster": self.roster.seated,
            "active": self.roster.active,
            "cost": self.engine.budget.spent,
            "title": self.store.state.conversation.title,
            "busy": self.engine.busy,
        }

    def _view_state(self) -> State:
        return state_of(
            self.engine,
            self.setup,
            self.browsers,
            self.banners,
            self.autosave,
            self.chips,
            self.ledger,
            self.reproducing,
        )
