"""What a file shows of itself, whatever the question: its layout, its header and the order of its dates."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout, Syntax
from pydoop_jobs.model.accounts import STRAY_LINES
from pydoop_jobs.reading.chunks import Row, record_chunks
from pydoop_jobs.reading.compression import Codec, foreign_format
from pydoop_jobs.reading.schema import Expected, FileSchema, Fit
from pydoop_jobs.reading.separated import fit_separated, with_widest
from pydoop_jobs.reading.text import Text
from pydoop_jobs.reading.track_log import fit_track


def can_split(codec: Codec | None, layouts: Sequence[Layout]) -> bool:
    """Whether a file in one of these layouts can be entered midway."""
    return codec is None and any(layout.splits for layout in layouts)


def recognise(text: Text, layouts: Iterable[Layout]) -> Fit | None:
    """In the first of the layouts that its head shows."""
    return next((fit for fit in (_fit(layout, text) for layout in layouts) if fit.is_shown), None)


def refuse_foreign_format(text: Text) -> None:
    if kind := foreign_format(text.head):
        way_out = f": give --encoding {kind.lower()}" * kind.startswith("UTF")
        raise InputError(f"expected lines of text, found {kind}{way_out}")


def _fit(layout: Layout, text: Text) -> Fit:
    if layout.is_table:
        return Fit(layout, _is_table(layout, text))
    head = text.whole_lines()
    if layout.syntax is Syntax.JSON:
        from pydoop_jobs.reading.json_logs import fit_json

        return fit_json(layout, head)
    if layout.syntax is Syntax.W3C:
        from pydoop_jobs.reading.w3c import fit_w3c

        return fit_w3c(layout, head)
    if layout.forms:
        from pydoop_jobs.reading.access_logs import fit_format

        fit = fit_format(layout, head)
    else:
        fit = (fit_track if layout.name == "track" else fit_separated)(layout, head)
    return fit._replace(layout=with_widest(fit.layout, head[fit.header_end :]))


def _is_table(layout: Layout, text: Text) -> bool:
    from pydoop_jobs.reading.spreadsheets import first_rows

    try:
        return _has_header(text, first_rows(text, layout))
    except InputError:
        return False


def _has_header(text: Text, readings: list[tuple[Layout, list[Row]]]) -> bool:
    from pydoop_jobs.reading.spreadsheets import has_header

    return has_header(
        readings, is_named_as_table=not {"csv", "tsv"}.isdisjoint(text.name.lower().split(".")[1:][-2:])
    )


def _permissiveness(layout: Layout) -> int:
    return 2 if layout.is_table else layout.syntax is Syntax.JSON and not layout.is_web


class Probe:
    def __init__(self, text: Text, expected: Expected) -> None:
        refuse_foreign_format(text)
        self._text, (layouts, foreign, example, _) = text, expected
        # Where none shows, a table takes any text. Another layout rejects the lines that it cannot read.
        fallback = layouts[-1] if layouts[-1].is_table else layouts[0]
        tried = [each for each in (*layouts, *foreign) if not (each is fallback and each.is_table)]
        fit = recognise(text, sorted(tried, key=_permissiveness)) if tried != [fallback] else None
        if fit and fit.layout.name in (each.name for each in foreign):
            if not _is_stray_json(fit.layout, fallback, text):
                raise InputError(_mismatch(fit.layout, layouts[0], example))
            fit = None
        self._fit = fit or (Fit(fallback, False) if fallback.is_table else _fit(fallback, text))
        self.layout = self._fit.layout
        is_open = any(each.kind != fallback.kind for each in layouts)
        self._is_guessed = is_open and not fit and not (example and _is_stray(text))
        is_doubtful = (
            example and layouts[0].is_table and self.layout.is_table and len(self._readings[0][1]) > 1
        )
        if is_doubtful and not _has_header(text, self._readings):
            raise InputError(
                f"it is not CSV with a header, as {example} is. Leave it out, or give --layout csv"
            )

    def schemas(self) -> Iterator[FileSchema]:
        """The ways to read it, the likeliest first."""
        if not self.layout.is_table:
            yield FileSchema(self.layout, self._text.start + self._fit.header_end, self._is_guessed)
            return
        from pydoop_jobs.reading.spreadsheets import possible_headers

        for layout, (end, cells) in possible_headers(self._readings):
            yield FileSchema(layout._replace(columns=cells, header=cells), self._text.start + end)

    @property
    def is_blank(self) -> bool:
        return not self._readings[0][1]

    def refuse_unclear_header(self) -> None:
        from pydoop_jobs.reading.spreadsheets import refuse_unclear_header

        refuse_unclear_header(self._readings)

    def with_its_time(self, layout: Layout, body_start: int) -> Layout:
        """A table's column of dates, and their order, which may take a pass over the whole file."""
        from pydoop_jobs.reading.dates import settle_order, time_column

        text = self._text
        if layout.columns_of("time") == ("col0",):
            rows = next(rows for each, rows in self._readings if each.separator == layout.separator)
            number = time_column(layout.columns, [row for row in rows if text.start + row[0] > body_start])
            layout = layout._replace(roles=tuple((dict(layout.roles) | {"time": (f"col{number}",)}).items()))
        body = text.head[body_start - text.start :]
        order = settle_order(layout, body, lambda: record_chunks(text.blocks(), text.start, layout.separator))
        return layout._replace(date_order=order)

    @cached_property
    def _readings(self) -> list[tuple[Layout, list[Row]]]:
        from pydoop_jobs.reading.spreadsheets import first_rows

        return first_rows(self._text, self.layout)


def _is_stray_json(found: Layout, wanted: Layout, text: Text) -> bool:
    """A server's own messages may be all that a rotated file holds."""
    is_json = found.syntax is wanted.syntax is Syntax.JSON
    return is_json and wanted.is_web and _is_stray(text)


def _is_stray(text: Text) -> bool:
    return text.is_all_in_head and len(text.head.splitlines()) <= STRAY_LINES


def _mismatch(found: Layout, wanted: Layout, example: str) -> str:
    if example:
        return (
            f"it is in the {found.name} layout and {example} in the {wanted.name} layout, so they "
            "cannot share one result. Run the job on each kind of file alone"
        )
    return f"it is in the {found.name} layout, not {wanted.name}: give --layout {found.name}"
