"""The errors that people see. Each message names the cause and the fix."""


class AgentError(RuntimeError):
    """A turn could not be started or finished. The chat stays usable."""


class Refusal(ValueError):
    """A request that cannot be carried out as it stands. Nothing was changed."""
