"""An agent's session whose model is the relay's: the server's models stand in for the agent's own."""

from collections.abc import Callable, Sequence

from ... import background
from ...conversation.controls import Option, OptionChoice, Value
from ...conversation.parts import Image, Notice
from ...conversation.reply import Reply
from ...errors import Refusal
from ..acp.session import Session
from ..failures import AgentFailure
from ..pick import Json
from . import servers
from .relay import Relay
from .servers import LocalModel


class LocalSession(Session):
    def use(self, relay: Relay, tell: Callable[[Notice], None]) -> None:
        self._relay, self._tell = relay, tell
        self._prompting = False
        self._failure: AgentFailure | None = None
        relay.failed, relay.learned = self._stop_for, self._say_limits
        relay.start()
        consent_changed = self.is_outdated
        # An agent takes the context's size as it starts. After a failure the server may well be another.
        self.is_outdated = lambda: (
            consent_changed() or self._failure is not None or relay.model.context != relay.endpoint.context
        )
        if relay.server.kind:
            self.info.account = f"nobody ({relay.server.title})"
        if caution := relay.server.caution:
            tell(Notice(level="warning", title=f"{self.link.name}'s model is on another machine", detail=caution))

    async def set_option(self, option: Option, value: Value) -> None:
        if option.key != "model":
            await super().set_option(option, value)
            return
        server = await servers.describe(self._relay.server.address)
        if (model := server.model(value)) is None:
            names = ", ".join(model.name for model in server.models[:20]) or "none"
            raise Refusal(f"{server.title} has no model {value!r}. It has {names}.")
        self._relay.server, self._relay.model = server, model
        self._read_options({})
        self._changed()

    async def prompt(self, blocks: Sequence[str | Image], reply: Reply) -> None:
        self._say_limits()
        self._prompting, self._failure = True, None
        try:
            await super().prompt(blocks, reply)
        finally:
            self._prompting = False
            if self._relay.server.kind:  # any other server may be a gateway to something that charges
                reply.message.cost = 0.0
        if self._failure:
            raise self._failure

    async def cancel(self) -> None:
        await super().cancel()
        self._relay.halt()

    async def close(self, *, patient: bool = True) -> None:
        try:
            await super().close(patient=patient)
        finally:
            await self._relay.close()

    def _read_options(self, result: Json) -> None:
        super()._read_options(result)
        relay = self._relay
        choices = [_choice(model) for model in relay.server.models]
        model = Option(id="model", name="Model", category="model", value=relay.model.id, choices=choices)
        self.info.options = [model, *(option for option in self.info.options if option.key == "mode")]
        self.info.calls_tools = relay.model.tools is not False
        self.info.takes_images = self.link.can("promptCapabilities", "image") and relay.model.images is not False

    def _stop_for(self, failure: AgentFailure) -> bool:
        if self._prompting:
            self._failure = failure
            background.spawn(self.cancel())
        return self._prompting

    def _say_limits(self) -> None:
        if (model := self._relay.model).tools is False:
            self.info.calls_tools = False
            detail = "It answers in text, but cannot run code, edit cells or read files. Attach what it needs with #."
            self._tell(Notice(level="warning", title=f"{model.name} cannot call tools", detail=detail))


def _choice(model: LocalModel) -> OptionChoice:
    return OptionChoice(value=model.id, name=model.name, description="Cannot call tools" * (model.tools is False))
