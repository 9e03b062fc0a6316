"""Binds a stage's questions to each file, once for every different header."""

from collections.abc import Generator
from functools import lru_cache

from fastparse.times import DateOrder
from pydoop_jobs.compiler.binding import Binding
from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.compiler.vocabulary import alternatives
from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout, Syntax, name_key
from pydoop_jobs.reading.chunks import Block
from pydoop_jobs.reading.pieces import Position, read_piece
from pydoop_jobs.reading.probe import Probe
from pydoop_jobs.reading.schema import FileSchema
from pydoop_jobs.storage.protocol import BlockSource, Piece


class Binder:
    def __init__(self, stage: Stage) -> None:
        self._expected, self._bind = stage.expected, lru_cache(32)(stage.bind)
        self._may_read_time = stage.has_classes  # by name, which shows only as they run

    def read(self, piece: Piece, source: BlockSource) -> Generator[tuple[Position, Block], None, None]:
        return read_piece(piece, source, self._expected, self)

    def check(self, layout: Layout) -> None:
        self._bind(layout).refuse_if_unanswerable(InputError)

    def choose(self, probe: Probe) -> FileSchema:
        if not probe.layout.is_table:
            if probe.layout.syntax is not Syntax.W3C:  # whose columns are still to come
                self.check(probe.layout)
            return next(probe.schemas())
        layout, body_start, _ = self._with_the_columns(probe)
        binding = self._bind(layout)
        _refuse_namesakes(binding)
        self.check(layout)
        if not (binding.reads_time or self._bind(probe.layout).absent):  # so no name has shown the header
            probe.refuse_unclear_header()
        if binding.reads_time:
            layout = probe.with_its_time(layout, body_start)
            binding = self._bind(layout)
        elif self._may_read_time and not probe.is_blank:
            layout = _with_any_time(probe, layout, body_start)
        # More fields than columns mean an unquoted separator, which shifts all but the first value.
        return FileSchema(
            layout._replace(max_fields=len(layout.columns) if binding.fields - {0} else 0), body_start
        )

    def _with_the_columns(self, probe: Probe) -> FileSchema:
        """The likeliest that has them all: above a narrow table, a title may have the shape of a header."""
        lacking: list[tuple[list[str], Layout]] = []
        for schema in probe.schemas():
            if not (absent := self._bind(schema.layout).absent):
                return schema
            if probe.is_blank:
                return schema._replace(layout=schema.layout._replace(columns=tuple(absent)))
            lacking.append((absent, schema.layout))
        absent, layout = min(lacking, key=lambda each: len(each[0]))
        wanted = " or ".join(map(repr, alternatives(absent[0])))
        shown = ", ".join(map(repr, filter(None, layout.columns)))[:300] or "no header"
        raise InputError(f"expected CSV with a column {wanted} in its header, found {shown}")


def _with_any_time(probe: Probe, layout: Layout, body_start: int) -> Layout:
    """Dates of no clear order are refused only if they are read."""
    try:
        return probe.with_its_time(layout, body_start)
    except InputError:
        timed = probe.with_its_time(layout._replace(date_order=DateOrder.DAY_FIRST), body_start)
        return layout._replace(roles=timed.roles)


def _refuse_namesakes(binding: Binding) -> None:
    columns = binding.layout.columns
    keys = list(map(name_key, columns))
    for number in sorted(binding.fields):
        if number < len(keys) and keys[number] and keys.count(keys[number]) > 1:
            raise InputError(f"its header has two columns named {columns[number]!r}")
