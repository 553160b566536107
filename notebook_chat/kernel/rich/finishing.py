"""The slow part of reading a run's outputs: charts get their data and their pictures."""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import psutil

from ... import processes
from ...conversation.parts import Image, Output
from ...limits import MB
from .. import limits
from . import bundles
from .drawing import Drawing

_PICTURE_SECONDS = 30  # for all of a run's pictures
_SOURCE_CHARS = 20 * MB  # of a chart, to be drawn at all
_RUN_SPEC_CHARS = 2 * MB  # of a run's charts, packed, which is what the journal and the wire carry
_PAINTERS = {"vega": "vl_convert", "svg": "vl_convert", "plotly": "kaleido", "bokeh": "playwright"}
_TOO_LARGE = "(It has too much data, and is too large to draw in the chat. A cell can draw it.)"
_NOT_INTERACTIVE = "(It has too much data to be interactive in the chat.)"

Painted = tuple[Image | None, str]  # with a note


async def finished(outputs: list[bundles.Bundle]) -> list[list[Output]]:
    shown = await asyncio.to_thread(lambda: [bundles.read(data) for data in outputs])
    drawings = {
        index: item
        for index, item in enumerate(shown)
        if isinstance(item, Drawing) and 0 < len(item.source) <= _SOURCE_CHARS
    }
    specs = await asyncio.to_thread(_packed, drawings) if drawings else {}
    wanted = [index for index, item in drawings.items() if not item.picture and _can_paint(item)][: limits.RUN_IMAGES]
    painted = dict(zip(wanted, await _paint([drawings[index] for index in wanted]), strict=True))

    def parts(index: int, drawing: Drawing) -> list[Output]:
        (picture, note), spec = painted.get(index, (None, "")), specs.get(index, "")
        over = drawing.source and drawing.library != "svg" and not spec
        return drawing.parts(
            spec, picture, note, (_NOT_INTERACTIVE if picture or drawing.picture else _TOO_LARGE) if over else ""
        )

    return [parts(index, item) if isinstance(item, Drawing) else item for index, item in enumerate(shown)]


def _packed(drawings: dict[int, Drawing]) -> dict[int, str]:
    specs, room = {}, _RUN_SPEC_CHARS
    for index, drawing in drawings.items():
        if len(spec := drawing.packed()) <= room:
            specs[index], room = spec, room - len(spec)
    return specs


def _can_paint(drawing: Drawing) -> bool:
    with contextlib.suppress(ValueError):  # something has put a stand-in among the modules
        return find_spec(_PAINTERS[drawing.library]) is not None
    return False


async def _paint(drawings: list[Drawing]) -> list[Painted]:
    """In a process, which can be ended, and which leaves the kernel's modules and settings alone."""
    painted: list[Painted] = []
    why = "its library failed"
    if drawings:
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                async with asyncio.timeout(_PICTURE_SECONDS):
                    await _run_painter(drawings, folder, painted)
        except TimeoutError:
            why = f"it took over {_PICTURE_SECONDS} s"
        except (OSError, ValueError) as error:
            why = str(error)
    return painted + [(None, f"(No picture was made: {why}.)")] * (len(drawings) - len(painted))


async def _run_painter(drawings: list[Drawing], folder: str, painted: list[Painted]) -> None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", str(Path(__file__).with_name("painter.py")), str(2 * _PICTURE_SECONDS)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | {"TMPDIR": folder, "TEMP": folder},
        limit=_SOURCE_CHARS,
        start_new_session=True,  # out of reach of the kernel's interrupt
    )
    assert process.stdin and process.stdout
    try:
        for drawing in drawings:
            process.stdin.write(json.dumps([drawing.library, drawing.source]).encode() + b"\n")
            if not (line := await process.stdout.readline()):
                break
            png, note = json.loads(line)
            painted.append((Image(mime="image/png", data=png) if png else None, note))
    finally:
        if process.returncode is None:
            with contextlib.suppress(psutil.Error):
                processes.kill(processes.with_descendants([psutil.Process(process.pid)]))
        process.stdin.close()
        await process.wait()
