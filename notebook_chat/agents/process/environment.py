"""Which of the kernel's variables an agent gets: what it needs to run and sign in, and what the person has passed."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cache

from .. import consents
from ..log import SECRET_NAME
from ..vendors.base import AgentSpec

# In any letter case. None of these holds a secret, but for a proxy's address, without which nothing can be reached.
_COMMON = """
    PATH HOME USER LOGNAME SHELL TMPDIR TMP TEMP XDG_* TERM TERMINFO COLORTERM NO_COLOR
    LANG LANGUAGE LC_* LOCALE_ARCHIVE TZ TZDIR __CF_USER_TEXT_ENCODING
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY NIX_SSL_CERT_FILE
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
    DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS BROWSER SSH_CONNECTION WSL_DISTRO_NAME WSL_INTEROP
    LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH NIX_LD NIX_LD_LIBRARY_PATH HOMEBREW_PREFIX
    PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONUTF8 PYTHONIOENCODING VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV
    PYENV_VERSION NODE_PATH NODE_OPTIONS NVM_DIR FNM_DIR VOLTA_HOME BUN_INSTALL ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
    PYENV_ROOT JAVA_HOME R_HOME CUDA_HOME CUDA_VISIBLE_DEVICES
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH APPDATA
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* PSMODULEPATH PROCESSOR_* NUMBER_OF_PROCESSORS
""".split()  # noqa: SIM905
# A kernel and a shell set these for themselves. No agent needs them, so they are not offered.
_NOISE = ("JPY_*", "PYDEVD_*", "MPLBACKEND", "CLICOLOR*", "FORCE_COLOR", "PAGER", "GIT_PAGER", "_", "SHLVL", "PWD")


@dataclass(frozen=True)
class Division:
    """The kernel's variables, by what becomes of them."""

    common: list[str]
    own: list[str]  # the agent's, its provider's, and those that its user-wide settings name
    passed: list[str]  # by the person
    withheld: list[str]  # first those that look like a key

    def secrets(self, env: Mapping[str, str]) -> frozenset[str]:
        """Those in `env` that the agent's commands must not see."""
        keys = (name for name in env if SECRET_NAME.search(name) and name not in self.common)
        return frozenset([*keys, *self.passed]) & frozenset(env)


def divide(agent: AgentSpec, command: Sequence[str], given: Mapping[str, str]) -> Division:
    """`command` and `given` are the persona's own."""
    kernel = dict(os.environ)
    common = _matching(tuple(_COMMON))
    own = _matching((*agent.key_variables, *agent.variables({**kernel, **given})))
    passed = consents.passed_variables(agent, command)
    division = Division([], [], [], [])
    for name in sorted(kernel.keys() - given.keys()):
        if name.upper() in _COMMON or (common.match(name) and not SECRET_NAME.search(name)):
            division.common.append(name)
        elif own.match(name):
            division.own.append(name)
        elif name in passed:
            division.passed.append(name)
        elif not _matching(_NOISE).match(name):
            division.withheld.append(name)
    division.withheld.sort(key=lambda name: not SECRET_NAME.search(name))
    return division


def inherited(division: Division, held_back: Collection[str]) -> dict[str, str]:
    """`held_back` names keys of the agent's own that this chat does not want it to use."""
    names = [*division.common, *division.own, *division.passed]
    return {name: value for name in names if name not in held_back and (value := os.environ.get(name)) is not None}


@cache
def _matching(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)", re.I)
