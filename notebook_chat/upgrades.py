"""A package that is upgraded under a running Python leaves half of its modules old, and fails in any way."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from .errors import AgentError, Refusal


class RestartNeeded(Refusal, ImportError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this alone. The frames are of a library's insides, and would hide the fix."""
        return [f"{type(self).__name__}: {self}"]


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """An error that comes out of such a package becomes `RestartNeeded`. Any other is left as it is."""
    try:
        yield
    except (Refusal, AgentError):
        raise
    except Exception as error:
        if not (names := _installed_since_start(_packages_in(error))):
            raise
        raise RestartNeeded(
            f"Restart the kernel. Packages have changed since it started ({', '.join(names)}), and the new code does "
            f"not fit what was already loaded. The error was: {type(error).__name__}: {error}"
        ) from error


def _packages_in(error: Exception) -> set[str]:
    """Our own frames are in every traceback, so they prove nothing."""
    modules = [str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {module.partition(".")[0] for module in modules} - {__package__}
    if isinstance(error, ImportError) and error.name:
        packages.add(error.name.partition(".")[0])
    if isinstance(error, AttributeError) and isinstance(error.obj, type(sys)):
        packages.add(error.obj.__name__.partition(".")[0])
    return packages


def _installed_since_start(packages: set[str]) -> list[str]:
    """The distributions that hold any of these. An installer makes each one's `.dist-info` anew."""
    names = set()
    with contextlib.suppress(ImportError):
        import psutil  # noqa: PLC0415 (only after a failure)

        started = psutil.Process().create_time()
        for record in (found for folder in sys.path for found in Path(folder).glob("*.dist-info/RECORD")):
            with contextlib.suppress(OSError):
                lines = record.read_text("utf-8").splitlines() if record.parent.stat().st_mtime > started else []
                if packages & {line.partition("/")[0].partition(".py")[0] for line in lines}:
                    names.add(record.parent.name.partition("-")[0])
    return sorted(names)
