"""Runs npm, pip or uv, and reports a failure without the secrets that their settings hold."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from ..failures import AgentFailure
from ..log import AgentLog
from ..process import child

_NO_SUCH_VERSION = re.compile("ETARGET|there is no version of")


async def fetch(what: str, command: Sequence[str | Path], folder: Path, **settings: str) -> str:
    """Returns what the command printed."""
    env = {**os.environ, **settings}
    code, output = await child.output_of(command, env, folder)
    if not code:
        return output
    log = AgentLog()
    log.hide_keys_in(env)
    log.hide(secret for value in env.values() for secret in _secrets_in_addresses(value))
    if _NO_SUCH_VERSION.search(output):
        fix = "Your registry lacks that version, or one that it needs. "
        fix += "Choose another, under Version in the persona's menu or with `notebook-chat install --latest`."
    else:
        fix = "Check the network and disk space, and try again."
    raise AgentFailure(f"Could not fetch {what}. {fix}", detail="\n".join(map(log.write, output.splitlines()[-12:])))


def _secrets_in_addresses(value: str) -> Iterator[str]:
    """Private indexes take a login before the host, or a token in the path or the query."""
    for address in re.findall(r"https?://(\S+)", value):
        login, _, rest = address.rpartition("@")
        for secret in (login, login.partition(":")[2], *re.findall(r"[/=]([\w%-]{16,})", rest)):
            yield from (secret, unquote(secret))
