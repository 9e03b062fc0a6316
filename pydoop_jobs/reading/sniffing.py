"""Works out from the head of a file which layout it has, and where its title and header end."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from fastparse.quoting import Quoting
from fastparse.splitter import Splitter
from pydoop_jobs.layout import Layout
from pydoop_jobs.plan import Plan
from pydoop_jobs.queries import header_mark
from pydoop_jobs.reading.chunks import Block

HEAD = 1 << 16
TITLE_LINES = 30  # the most that may stand above a header
TITLE_CELLS = 2  # and the most values on each


class Sniffed(NamedTuple):
    layout: Layout
    body_start: int
    settle: Callable[[Iterable[Block]], Layout] | None = None  # must see the whole file before the scan


def sniff(head: bytes, plan: Plan) -> Sniffed:
    fixed = next((layout for layout in plan.layouts if layout.columns), None)
    if fixed is None or (fixed is not plan.layouts[-1] and not _looks_like(fixed, head)):
        from pydoop_jobs.reading import spreadsheets

        layout, body_start = spreadsheets.find_header(head, plan.layouts[-1], plan)
        unsettled = spreadsheets.has_unsettled_dates(head[body_start:], layout, plan)
        return Sniffed(layout, body_start, partial(spreadsheets.settle_dates, layout) if unsettled else None)
    return Sniffed(fixed._replace(max_fields=_max_fields(fixed)), _header_end(head, fixed))


def _max_fields(layout: Layout) -> int:
    """In CSV, more fields than columns mean an unquoted separator, which shifts the values after it."""
    return len(layout.columns) if layout.quoting == Quoting.CSV else 0


def _header_end(head: bytes, layout: Layout) -> int:
    """The kernel knows a header when it sees one, but not the titles above it."""
    number, name = header_mark(layout)
    split = Splitter(layout.lines())
    for _, line in zip(range(TITLE_LINES), re.finditer(rb"[^\r\n]+", head), strict=False):
        cells = split(line[0])
        if name and number < len(cells) and (cells[number] or "").lower() == name.decode().lower():
            return line.end()
        if sum(map(bool, cells)) > min(TITLE_CELLS, layout.min_fields - 1):
            break
    return 0


def _looks_like(layout: Layout, head: bytes) -> bool:
    """A log of this layout rather than a table that starts with dates, by a vote that no stray line can swing."""
    from pydoop_jobs.reading.spreadsheets import starts_with_date

    split, lines = Splitter(layout.lines()), head.splitlines()[:100]
    dated = [starts_with_date(line) and layout.separator not in line for line in lines]
    wide = [len(split(line)) >= layout.other_min_fields for line in lines]
    return sum(w and not d for w, d in zip(wide, dated, strict=True)) >= max(1, sum(dated)) or not any(dated)
