"""Writes a log of the size that was asked for."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.tools.generate import web
from pydoop_jobs.tools.generate.agents import MOST_AGENTS, Agents, ManyAgents, ShopAgents
from pydoop_jobs.tools.generate.dice import Dice
from pydoop_jobs.tools.generate.faults import break_lines
from pydoop_jobs.tools.generate.lines import TRACK_2013, TRACK_2015, LineFormat, render, world
from pydoop_jobs.tools.generate.traffic import Traffic

LAYOUTS: dict[str, LineFormat | web.Format] = {
    "track2013": TRACK_2013,
    "track2015": TRACK_2015,
    "combined": web.combined,
    "json": web.json,
}
_MOST_DAYS = 36_500
_USUAL_LINE = 570  # bytes; a first guess
_LONG_LINES = {"track2013": 600, "track2015": 650, "combined": 280, "json": 470}  # with today's agents


class Written(NamedTuple):
    lines: int
    size: int


def generate(
    path: str | os.PathLike[str],
    *,
    size: int | None = None,
    lines: int | None = None,
    seed: int = 0,
    layout: str = "track2013",
    days: int = 1,
    broken: float = 0,
    agents: int | None = None,
) -> Written:
    """Write a new file of `lines` lines, or of the fewest whole lines that reach `size` bytes.

    `broken` is the percentage of lines with a fault, and `agents` the number of different user agents.
    The same arguments give the same file.
    """
    if (size is None) == (lines is None):
        raise UsageError("give either a size or a number of lines")
    if (size or lines or 0) < 0:
        raise UsageError("the size or number of lines cannot be negative")
    if layout not in LAYOUTS:
        raise UsageError(f"the layout must be one of {', '.join(LAYOUTS)}")
    if not 1 <= days <= _MOST_DAYS:
        raise UsageError(f"the number of days must be from 1 to {_MOST_DAYS:,}")
    if not 0 <= broken <= 100:
        raise UsageError("the percentage of broken lines must be from 0 to 100")
    if broken and not isinstance(LAYOUTS[layout], LineFormat):
        raise UsageError(f"only a track log can be given broken lines, not the {layout} layout")
    if agents is not None and not 1 <= agents <= MOST_AGENTS:
        raise UsageError(f"the number of agents must be from 1 to {MOST_AGENTS:,}")

    dice, form = Dice(seed), LAYOUTS[layout]
    fewest_views = (lines or (size or 0) / _LONG_LINES[layout]) / _lines_a_view(form)
    browsers = ManyAgents(dice, agents, fewest_views) if agents else ShopAgents(world()[0])
    try:
        file = open(path, "xb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"cannot create {path}: {error.strerror}") from None
    written = Written(0, 0)
    try:
        with file:
            for text, written in _batches(dice, size, lines, form, days, broken, browsers):  # noqa: B007
                file.write(text)
    except BaseException as error:
        os.unlink(path)  # a part of a log would pass for the whole
        if isinstance(error, OSError):
            raise JobError(f"cannot write {path}: {error.strerror}") from None
        raise
    return written


def _lines_a_view(layout: LineFormat | web.Format) -> int:
    return 1 if isinstance(layout, LineFormat) else web.REQUESTS_A_VIEW


def _batches(
    dice: Dice,
    size: int | None,
    lines: int | None,
    layout: LineFormat | web.Format,
    days: int,
    broken: float,
    agents: Agents,
) -> Iterator[tuple[memoryview, Written]]:
    """The log's text in pieces, each with the totals so far."""
    done = Written(0, 0)

    def lines_left() -> int:
        if size is None:
            return (lines or 0) - done.lines
        return math.ceil((size - done.size) * (done.lines + 1) / (done.size + _USUAL_LINE))

    lines_a_view = _lines_a_view(layout)
    traffic = Traffic(dice, days, lines_left() / lines_a_view)
    while (left := lines_left()) > 0:
        views = traffic.next_views(left / lines_a_view)
        if isinstance(layout, LineFormat):
            texts = render(dice, views, layout, agents)
            if broken:
                texts = break_lines(dice, texts, views.key, broken / 100, layout.separator.encode())
        else:
            texts = layout(web.requests_of(dice, views, agents))
        _, offsets, text = texts.buffers()
        starts = np.frombuffer(offsets, np.int32, len(texts) + 1)
        count = min(len(texts), left if size is None else int(np.searchsorted(starts, size - done.size)))
        end = int(starts[count])
        done = Written(done.lines + count, done.size + end)
        yield memoryview(text)[:end], done
