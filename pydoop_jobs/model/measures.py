"""A measure declares an aggregate of the kernel, what it reads, and its columns in the result.

A line on which one of its inputs is missing is skipped by that measure alone.
"""

from typing import NamedTuple

from fastparse import aggregates
from fastparse.distinct import Distinct
from fastparse.figures import Kind
from fastparse.visits import Visits
from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.names import TIME, Name, Type, as_name, role

Source = str | Name | Function


class Measure(NamedTuple):
    aggregate: type[aggregates.Aggregate]
    columns: tuple[str, ...]
    suffix: str  # for a column whose name is taken
    inputs: tuple[tuple[Name, Type], ...] = ()
    of_no_lines: int | None = 0  # in a job with no groups that counted nothing
    kind: int = Kind.WHOLE  # of its figures
    # As a job's, for one that stands for a whole job:
    requires: tuple[Name, ...] = ()
    fields_by_layout: tuple[tuple[str, int], ...] = ()

    @property
    def needs_pairs(self) -> bool:
        """Whether it is known only once a group's pairs, which lie in many buckets, have been counted."""
        return issubclass(self.aggregate, Distinct)


def count(name: str = "count") -> Measure:
    """The number of lines."""
    return Measure(aggregates.Count, (as_name(name).text,), "count")


def total(column: Source, name: str = "") -> Measure:
    """The exact sum of a column of numbers."""
    return _of_numbers(aggregates.Sum, "sum", column, name)._replace(of_no_lines=0)


def minimum(column: Source, name: str = "") -> Measure:
    return _of_numbers(aggregates.Least, "min", column, name)


def maximum(column: Source, name: str = "") -> Measure:
    return _of_numbers(aggregates.Greatest, "max", column, name)


def average(column: Source, name: str = "") -> Measure:
    """Rounded half to even at 6 places."""
    return _of_numbers(aggregates.Mean, "avg", column, name)._replace(kind=Kind.MEAN)


def distinct(dimension: Source, name: str = "") -> Measure:
    """The exact number of different values."""
    return _of(Distinct, "distinct", dimension, Type.IDENTITY, name)


def rows() -> Measure:
    """No grouping: each line that counts gives one row of the `by` dimensions."""
    return Measure(aggregates.Aggregate, (), "")


def _of(
    aggregate: type[aggregates.Aggregate], suffix: str, source: Source, read_as: Type, name: str
) -> Measure:
    return Measure(aggregate, (as_name(name or source).text,), suffix, ((as_name(source), read_as),))


def _of_numbers(aggregate: type[aggregates.Aggregate], suffix: str, column: Source, name: str) -> Measure:
    return _of(aggregate, suffix, column, Type.NUMBER, name)._replace(of_no_lines=None, kind=Kind.DECIMAL)


VISITS = Measure(
    Visits,
    ("visits", "views", "bounces", "seconds"),
    "visits",
    ((role("visit"), Type.IDENTITY), (TIME, Type.INSTANT)),
)
