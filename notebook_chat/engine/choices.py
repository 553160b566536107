"""Applies a persona's chosen model, effort, mode and other options to its agent."""

from collections.abc import Mapping, Sequence

from ..agents.failures import AgentFailure
from ..agents.interface import AgentSession
from ..agents.persona import CHOICE_KEYS, Persona
from ..conversation.controls import Option, OptionChoice, Value
from ..conversation.personas import PersonaConfig
from ..errors import Refusal


def offered(persona: Persona, options: Sequence[Option]) -> list[Option]:
    """`options` as the pickers show them: only allowed models."""
    return [
        option.model_copy(update={"choices": _allowed(persona, option)})
        if option.category == "model" and persona.allowed_models
        else option
        for option in options
    ]


def last_known(config: PersonaConfig) -> list[Option]:
    """What the pickers show until the agent starts: the options it last had, set to the chat's choices."""
    options = {option.key: option for option in config.options}
    for key, value in config.choices.items():
        if option := options.get(key):
            choice = option.find(value)
            options[key] = option.model_copy(update={"value": choice.value if choice else value})
        elif key in CHOICE_KEYS:
            only = [OptionChoice(value=str(value), name=str(value))]
            fields = {"id": key, "name": key.title(), "category": key, "value": value, "choices": only}
            options[key] = Option.model_validate(fields)
    return list(options.values())


def check_allowed(persona: Persona, option: Option | None, model: Value) -> None:
    choice = option.find(model) if option else None
    if not persona.allows(*((choice.value, choice.name) if choice else (str(model),))):
        raise Refusal(
            f"{persona.name} may not use the model {model!r}. "
            f"Choose from {', '.join(persona.allowed_models)}, or change allowed_models."
        )


async def apply(session: AgentSession, persona: Persona, key: str, wanted: Value) -> Value:
    """Set one option. Returns the value as the agent spells it."""
    option = session.info.option(key)
    unlisted_is_fine = key == "model" and persona.agent_spec.takes_unlisted_models
    if option is None and unlisted_is_fine:
        option = Option(id="model", name="Model", category="model", value="")
    if option is None:
        raise Refusal(f"{persona.name} has no {key} setting{' for this model' if key == 'effort' else ''}.")
    if key == "model":
        check_allowed(persona, option, wanted)
    if isinstance(option.value, bool):
        if not isinstance(wanted, bool):
            raise Refusal(f"{persona.name}'s {option.name} is a switch. Use True or False.")
    elif choice := option.find(wanted):
        wanted = choice.value
    elif not unlisted_is_fine:
        values = [choice.value for choice in offered(persona, [option])[0].choices]
        listing = ", ".join(values[:20]) + (", …" if len(values) > 20 else "")
        raise Refusal(f"{persona.name} has no {option.name.lower()} {wanted!r}. Choose from {listing}.")
    if wanted != option.value:
        await session.set_option(option, wanted)
    return wanted


async def apply_all(session: AgentSession, persona: Persona, choices: Mapping[str, Value]) -> dict[str, str]:
    """Bring a new process in line with the chat, model first. Returns why each unmet choice is unmet."""
    unmet: dict[str, str] = {}

    async def attempt(key: str, value: Value) -> bool:
        try:
            await apply(session, persona, key, value)
        except (Refusal, AgentFailure) as error:
            if isinstance(error, AgentFailure) and (error.code is None or error.kind == "sign_in"):
                raise
            unmet.setdefault(key, str(error))
            return False
        return True

    async def chosen(key: str) -> bool:
        return key in choices and await attempt(key, choices[key])

    if not await chosen("model") and persona.allowed_models:
        model = session.info.option("model")
        allowed = [choice.value for choice in _allowed(persona, model)] if model else []
        first = [*allowed, *persona.allowed_models][0]
        if not (model and model.value in allowed) and not await attempt("model", first):
            raise AgentFailure(f"{persona.name} offers none of its allowed_models. {unmet['model']}")
    for key in choices.keys() - {"model", "mode"}:
        await chosen(key)
    asking = persona.agent_spec.asking_mode
    if not await chosen("mode") and asking and not await attempt("mode", asking):
        raise AgentFailure(f"{persona.name} could not be set to ask before it acts. {unmet['mode']} Then pass mode=…")
    return unmet


def _allowed(persona: Persona, option: Option) -> list[OptionChoice]:
    return [choice for choice in option.choices if persona.allows(choice.value, choice.name)]
