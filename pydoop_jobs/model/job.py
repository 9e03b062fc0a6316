"""A job is a declaration: which lines count, what to group them by, and what to measure."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.measures import Measure, Source, count, rows
from pydoop_jobs.model.names import Name

ANY_LAYOUT = "auto"  # the one that the files show
ANY_OR_CSV = "auto or csv"  # the same, but any other text is taken for CSV
Mark = tuple[str, Name, str]  # a dimension, another, and what the first prints as where that is missing


class Job(NamedTuple):
    """`by`, `requires` and `where` name columns, derived dimensions, or a layout's roles."""

    name: str
    by: Sequence[Source] = ()
    measure: Measure | str | Sequence[Measure | str] = count()  # texts are as for --measure
    where: Sequence[str] = ()  # as for --where
    requires: Sequence[Source] = ()  # a line where one of these is missing is filtered out
    top: int = 0
    layout: str = ANY_LAYOUT
    per: Sequence[Source] = ()
    dimensions: Sequence[Function] = ()  # that are used only by their names
    # For the built-in jobs:
    fields_by_layout: tuple[tuple[str, int], ...] = ()  # in any, a line must reach the fields that are used
    marks: tuple[Mark, ...] = ()
    summary: str = ""
    example: str = ""

    @property
    def measures(self) -> tuple[Measure, ...]:
        """None for an extract."""
        if self.measure == rows():
            return ()
        is_list = isinstance(self.measure, list | tuple) and not isinstance(self.measure, Measure)
        return cast(tuple[Measure, ...], tuple(self.measure) if is_list else (self.measure,))
