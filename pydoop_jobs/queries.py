"""Compiles a plan's jobs into one scanner for a layout."""

from collections.abc import Callable, Sequence

from fastparse.columns import Column, Constant, Renamed, WhereMissing, WholeNumber
from fastparse.conditions import Between, Condition, OneOf
from fastparse.digests import KEY_BYTES, Digest
from fastparse.query import Query
from fastparse.quoting import Quoting
from fastparse.scanner import Scanner
from fastparse.table import Table
from pydoop_jobs.dimensions import Dimensions, has
from pydoop_jobs.job import Filter, Job, parse_filter
from pydoop_jobs.layout import Layout, name_key
from pydoop_jobs.plan import Plan

SECRET_BYTES = KEY_BYTES + 8
UNGROUPED = b"count"
_LARGEST = 2**63 - 1


class Scan:
    def __init__(
        self, plan: Plan, layout: Layout, tables: Sequence[Table], ip_table: Callable[[], str] | None = None
    ) -> None:
        self._plan, self._layout = plan, layout
        self._dimensions = Dimensions(layout, ip_table or (lambda: plan.ip_table))
        self.queries = [self._query(job, table) for job, table in zip(plan.jobs, tables, strict=True)]
        self.columns, self.fields = self._dimensions.columns, self._dimensions.fields
        self.scanner = Scanner(
            layout.lines(), self.columns, self.queries, *header_mark(layout), layout.max_fields
        )

    def _query(self, job: Job, table: Table) -> Query:
        dimensions, measure = self._dimensions, job.measure
        dimensions.start_query()
        if self._layout.quoting == Quoting.ACCESS_LOG and has(self._layout, "time"):
            dimensions.time()  # any text has spaces: only a time in its place shows an access log
        key = dimensions.join(
            [self._printed(job, name) for name in job.by] or [dimensions.make(Constant, UNGROUPED)]
        )
        required = [
            dimensions.presence(name) for name in job.requires if name != "url" or has(self._layout, name)
        ]
        distinct: Column | None = None
        number: Column | None = None
        if measure.kind in ("distinct", "visits"):
            required.append(dimensions[measure.of])
            distinct = dimensions.make(Digest, required[-1], self._plan.secret[:KEY_BYTES])
        if measure.kind in ("sum", "visits"):
            number = dimensions.time() if distinct else self._number(measure.of)
            required.append(number)
        conditions = [Condition(column) for column in dict.fromkeys(required)]
        conditions += [self._condition(job, parse_filter(text)) for text in job.where]
        if self._plan.seconds:
            conditions.append(Between(dimensions.time(), *self._plan.seconds))
        declared = job.min_fields if self._layout.name == "track" else 0
        min_fields = max(declared, self._layout.min_fields, dimensions.fields_needed)
        return Query(
            min_fields,
            dimensions.checked,
            conditions,
            key,
            None if measure.kind == "rows" else table,
            distinct,
            number,
        )

    def _number(self, name: str) -> Column:
        return self._dimensions.check(self._dimensions.make(WholeNumber, self._dimensions[name]))

    def _value(self, job: Job, name: str) -> Column:
        column = self._dimensions[name]
        if name_key(name) == "province" and job.no_address != "-" and has(self._layout, "address"):
            return self._dimensions.make(
                WhereMissing, column, self._dimensions["address"], job.no_address.encode()
            )
        return column

    def _labels(self, name: str) -> dict[bytes, bytes]:
        labelled, labels = self._plan.names or ("", {})
        return labels if name_key(name) == name_key(labelled) else {}

    def _printed(self, job: Job, name: str) -> Column:
        column, labels = self._value(job, name), self._labels(name)
        return self._dimensions.make(lambda: Renamed(column, labels)) if labels else column

    def _condition(self, job: Job, condition: Filter) -> Condition:
        name, operator, values = condition
        if operator in ("=", "!="):
            choices = {value.encode(errors="surrogateescape") for value in values}  # whatever the locale
            choices |= {value for value, label in self._labels(name).items() if label in choices}
            return OneOf(self._value(job, name), choices, operator == "!=")
        bound, strict = int(values[0]), "=" not in operator
        least, greatest = (bound + strict, _LARGEST) if ">" in operator else (-_LARGEST, bound - strict)
        return Between(self._number(name), least, greatest)


def header_mark(layout: Layout) -> tuple[int, bytes]:
    """The field by which a header line is known wherever it stands, and what it holds there."""
    if layout.quoting == Quoting.ACCESS_LOG or not any(layout.columns):
        return 0, b""
    named = [number for number, name in enumerate(layout.columns) if name]
    # A URL or a time never equals its column's name, as a user or an event may.
    number = next(n for n in (layout.field_number("url"), layout.time_field(), *named) if n in named)
    assert number is not None
    return number, layout.columns[number].encode()
