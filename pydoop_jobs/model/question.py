"""A question is a job with the run's options applied and everything parsed. It knows of no file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fastparse.records import rows_of
from pydoop_jobs.layouts.layout import name_key
from pydoop_jobs.model.filters import Filter
from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.job import Mark
from pydoop_jobs.model.measures import Measure
from pydoop_jobs.model.names import AGENT_PARTS, Name, as_name

UNGROUPED = b"count"  # the key of a result that has no dimension


class Heading(NamedTuple):
    """The columns of a result."""

    texts: tuple[str, ...]
    figures: tuple[str, ...] = ()
    kinds: bytes = b""  # a `Kind` for each figure

    @property
    def names(self) -> list[str]:
        return [*self.texts, *self.figures]

    def rows_of(self, block: bytes) -> list[tuple[Any, ...]]:
        return rows_of(block, len(self.texts), self.kinds)


class Question(NamedTuple):
    by: tuple[Name, ...]  # one for each text of the heading
    measures: tuple[Measure, ...]  # none for an extract
    filters: tuple[Filter, ...]
    requires: tuple[Name, ...]
    heading: Heading
    top: int
    fields_by_layout: dict[str, int]
    marks: tuple[Mark, ...]
    labels: tuple[str, tuple[tuple[bytes, bytes], ...]] = ("", ())  # a dimension, and names for its values
    per: tuple[int, ...] = ()  # the texts within which `top` is taken
    functions: Mapping[str, Function] = {}  # by their names' keys

    @property
    def needs_pairs(self) -> bool:
        return any(measure.needs_pairs for measure in self.measures)

    @property
    def may_read_agents(self) -> bool:
        inputs = (name for measure in self.measures for name, _ in measure.inputs)
        sources = (as_name(function.source) for function in self.functions.values())
        names = (*self.by, *self.requires, *(each.name for each in self.filters), *inputs, *sources)
        return any(name_key(name.text) in AGENT_PARTS for name in names)

    def labels_of(self, name: Name) -> tuple[tuple[bytes, bytes], ...]:
        labelled, labels = self.labels
        return labels if name_key(name.text) == name_key(labelled) else ()
