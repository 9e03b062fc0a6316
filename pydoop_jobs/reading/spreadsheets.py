"""CSV as spreadsheets save it: any common separator, titles above the header, and local date spellings."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fastparse.borders import RecordFinder
from fastparse.query import Query
from fastparse.records import ranked_records
from fastparse.scanner import Scanner
from fastparse.splitter import Splitter
from fastparse.table import Table
from fastparse.times import DateOrder, OrderEvidence, Time, read_time
from pydoop_jobs.dimensions import Dimensions, UnknownDimensionError, has, parts_of
from pydoop_jobs.errors import InputError
from pydoop_jobs.layout import Layout, load_layout, name_key
from pydoop_jobs.plan import Plan
from pydoop_jobs.queries import Scan
from pydoop_jobs.reading.chunks import Block
from pydoop_jobs.reading.sniffing import TITLE_LINES

_SEPARATORS = (b",", b";", b"\t", b"|", b"\x01")
_DATE = re.compile(r"\d{1,4}(?:[-/.]|年|\. )\d{1,2}(?:[-/.]|月|\. )\d{1,4}")
_SHORT_YEAR = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(?!\d)")
_YEAR_LAST = re.compile(r"\d\d?(?:[-/.]|\. )\d\d?(?:[-/.]|\. )\d{4}")


class Row(NamedTuple):
    start: int
    end: int
    cells: tuple[str, ...]


def starts_with_date(line: bytes) -> bool:
    first = re.match(rb'\s*(?:"([^"]*)"|([^,;\t|]*))', line)
    return first is not None and _is_date((first[1] or first[2] or b"").decode(errors="replace").strip())


def _is_date(cell: str) -> bool:
    """Also an impossible one: that is a bad row, not a header."""
    return bool(_DATE.match(cell) or read_time(cell.encode(), DateOrder.UNKNOWN))


def find_header(head: bytes, layout: Layout, plan: Plan) -> tuple[Layout, int]:
    """The layout with this file's separator and columns, and where its data starts."""
    readings = _readings(head, layout)
    if not readings[0][1]:
        return layout._replace(separator=b","), len(head)
    problems: list[tuple[UnknownDimensionError, Row]] = []
    for separator, rows in readings:
        for header, body_start in _header_candidates(rows):
            found = layout._replace(separator=separator, columns=header.cells)
            try:
                scan = Scan(plan, found, plan.mapper_tables())
            except UnknownDimensionError as problem:
                problems.append((problem, header if header.cells else rows[0]))
                continue
            _refuse_doubled_names(found, scan.fields)
            # More fields than columns mean an unquoted separator, which shifts the values after it.
            return found._replace(max_fields=len(header.cells) if scan.fields != {0} else 0), body_start
    missing, row = problems[0]
    shown = ", ".join(map(repr, filter(None, row.cells)))[:300]
    raise InputError(f"expected CSV with a column {missing.missing!r} in its header, found {shown}")


def whole_table(text: bytes) -> list[tuple[str, ...]]:
    """Every row of a small table."""
    layout = load_layout("csv")
    separator = _readings(text, layout)[0][0]
    return [row.cells for row in _rows(text, layout._replace(separator=separator))]


def _readings(head: bytes, layout: Layout) -> list[tuple[bytes, list[Row]]]:
    """The first rows under each separator, the likeliest first."""
    separators = [layout.separator] if layout.separator else _SEPARATORS
    readings = [
        (s, list(islice(_rows(head, layout._replace(separator=s)), 2 * TITLE_LINES))) for s in separators
    ]
    return sorted(readings, key=lambda reading: _evenness(reading[1]), reverse=True)


def _rows(text: bytes, layout: Layout) -> Iterator[Row]:
    """The rows that hold something."""
    split, finder = Splitter(layout.lines()), RecordFinder(layout.separator)
    start = 0
    for line in re.finditer(rb"[^\r\n]+", text):
        record = text[start : line.end()].lstrip(b"\r\n")
        if finder.measure(record)[1]:
            continue
        cells = tuple(cell or "" for cell in split(record))
        if any(cells):
            yield Row(line.end() - len(record), line.end(), cells)
        start = line.end()


def _evenness(rows: list[Row]) -> tuple[int, int, int]:
    """The right separator gives most rows the same number of fields, and leaves leading dates whole."""
    widths = [len(row.cells) for row in rows]
    usual = max(widths, key=widths.count, default=1)
    dates = sum(bool(read_time(row.cells[0].encode(), order)) for row in rows for order in DateOrder)
    return dates, widths.count(usual) * (usual > 1), usual


def _header_candidates(rows: list[Row]) -> list[tuple[Row, int]]:
    """Rows that may be the header, the likeliest first. A table that starts with dates may have none."""
    first_dated = next((n for n, row in enumerate(rows) if _is_date(row.cells[0])), len(rows))
    above = rows[: min(first_dated, TITLE_LINES)]
    width = max((sum(map(bool, row.cells)) for row in rows[: first_dated + 1]), default=0)
    likeliest = sorted(above, key=lambda row: sum(map(bool, row.cells)) < width)
    if first_dated < len(rows) and not any(sum(map(bool, row.cells)) > 1 or width == 1 for row in above):
        return [(Row(0, 0, ()), rows[first_dated].start if len(above) == first_dated else 0)]
    if width == 1 and first_dated < len(rows):
        likeliest.reverse()
    return [(row, row.end) for row in likeliest]


def _refuse_doubled_names(layout: Layout, used: set[int]) -> None:
    keys = [name_key(name) for name in layout.columns]
    for number in used:
        if number < len(keys) and keys[number] and keys.count(keys[number]) > 1:
            raise InputError(f"its header has two columns named {layout.columns[number]!r}")


def has_unsettled_dates(body: bytes, layout: Layout, plan: Plan) -> bool:
    if layout.date_order != DateOrder.UNKNOWN or not has(layout, "time") or not _uses_time(layout, plan):
        return False
    number = layout.field_number(parts_of(layout, "time")[0]) or 0
    cells = [row.cells[number] for row in islice(_rows(body, layout), 200) if number < len(row.cells)]
    if short := [cell for cell in cells if _SHORT_YEAR.match(cell)][len(cells) // 2 :]:
        raise InputError(
            f"{short[0]!r} does not show which part is the year: give --date-format, such as %d/%m/%y"
        )
    return any(map(_YEAR_LAST.match, cells))


def _uses_time(layout: Layout, plan: Plan) -> bool:
    return any(isinstance(column, Time) for column in Scan(plan, layout, plan.mapper_tables()).columns)


def settle_dates(layout: Layout, chunks: Iterable[Block]) -> Layout:
    """Read the whole file for dates that can only be day first, or only month first."""
    dimensions, table = Dimensions(layout, str), Table("+", 1)
    evidence = dimensions.make(OrderEvidence, dimensions.as_logged("time"))
    scanner = Scanner(layout.lines(), dimensions.columns, [Query(0, [], [], evidence, table)])
    for chunk in chunks:
        scanner.scan(chunk)
    seen = {key for _, key, _ in ranked_records(table.drain()[0], 1)}
    day_first, month_first = b"d" in seen, b"m" in seen
    if day_first == month_first and (day_first or b"?" in seen):
        doubt = (
            "some dates have the day first and some the month"
            if day_first
            else "no date shows whether the day or the month comes first"
        )
        raise InputError(f"{doubt}: give --date-format, such as %d-%m-%Y or %m/%d/%Y")
    return layout._replace(date_order=DateOrder.MONTH_FIRST if month_first else DateOrder.DAY_FIRST)
