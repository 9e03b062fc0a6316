"""Binds questions to a layout: each name becomes an expression, and each measure a query."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fastparse.columns import Constant, Field, Presence, Renamed
from fastparse.conditions import Condition, HasValue, IsPage
from fastparse.times import Period, Time, Week
from pydoop_jobs.compiler.conditions import ImpossibleError, condition
from pydoop_jobs.compiler.dimensions import Dimensions, absent, function_named, joined, region
from pydoop_jobs.compiler.expressions import Expression, call, with_parts
from pydoop_jobs.compiler.vocabulary import explain_absence, has
from pydoop_jobs.errors import JobError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.model.filters import Times
from pydoop_jobs.model.measures import Measure, rows
from pydoop_jobs.model.names import Name
from pydoop_jobs.model.question import UNGROUPED, Question


class BoundCheck(NamedTuple):
    """A column that a query reads as a time or a number."""

    column: Expression
    name: str
    conditions: list[Expression]
    is_measured: bool
    is_asked: bool  # or it only shows the line's shape, and its values are not judged alone


class BoundQuery(NamedTuple):
    question: int
    place: int  # of its measure
    key: Expression
    inputs: list[Expression]
    conditions: list[Expression]
    checks: list[BoundCheck]
    min_fields: int


class Binding:
    def __init__(
        self, questions: Sequence[Question], layout: Layout, ip_table: str, digest_key: bytes, memo_bytes: int
    ) -> None:
        functions = {key: each for question in questions for key, each in question.functions.items()}
        self.layout, self._dimensions = (
            layout,
            Dimensions(layout, ip_table, digest_key, memo_bytes, functions),
        )
        self._used: dict[Expression, None] = {}
        self.time: Expression | None = None  # if an answer depends on it
        self.days: Expression | None = None  # the predicate of --from and --to
        self.conditions: dict[str, Expression] = {}  # by their texts
        self.skipped: set[str] = set()  # standing ones
        self._impossible: list[str] = []
        self.queries = [
            self._query(number, question, place, measure, tests)
            for number, (question, tests) in enumerate((each, list(self._tests(each))) for each in questions)
            for place, measure in enumerate(question.measures or [rows()])
        ]
        self.absent: list[str] = [each.arguments[0] for each in self._used if each.kind is absent]
        self.functions = [each for each in self._used if each.kind is function_named]
        self.fields = _fields(self._used)
        self.sought = {each: name for each, name in self._dimensions.sought.items() if each in self._used}
        # With no filter, what the lines that are no pages come to does not depend on their other columns.
        is_chosen = self.conditions or any(map(_needs_a_value, questions))
        self.unforeseen, self._function_names = self._dimensions.unforeseen, list(functions)
        self.sieved = None if is_chosen else self._dimensions.page()
        self.reads_time = any(each.kind is Time for each in self._used)
        self.reads_places = any(each.kind is region for each in self._used)

    def refuse_if_unanswerable(self, error: type[JobError]) -> None:
        if self.absent or self._impossible:
            raise error(
                explain_absence(self.layout, self.absent[0], self._function_names)
                if self.absent
                else self._impossible[0]
            )

    def _tests(self, question: Question) -> Iterator[Expression]:
        dimensions, layout = self._dimensions, self.layout
        for wanted in question.filters:
            sought = dimensions.sought.copy()
            if wanted.is_standing and not dimensions.is_logged(wanted.name, may_come_later=wanted.is_negated):
                dimensions.sought = sought
                dimensions.take_as_absent(wanted.name)
                if layout.columns and not layout.misfit:  # the lines above a `#Fields:` have none
                    self.skipped.add(wanted.text)
                continue
            try:
                self.conditions[wanted.text] = test = condition(wanted, question, dimensions)
            except ImpossibleError as error:
                self._impossible.append(str(error))
                continue
            if wanted.is_standing and wanted.is_negated:
                dimensions.sought = sought  # where no line has its column, it just removes none
            if isinstance(wanted.test, Times):
                self.days = test.arguments[-1]
            yield test

    def _query(
        self, number: int, question: Question, place: int, measure: Measure, tests: list[Expression]
    ) -> BoundQuery:
        layout, dimensions = self.layout, self._dimensions
        key = joined([self._printed(question, name) for name in question.by] or [call(Constant, UNGROUPED)])
        needed = (*question.requires, *measure.requires)
        required = [
            dimensions.text(name) for name in needed if not name.is_optional or has(layout, name.text)
        ]
        inputs = [dimensions.typed(*each) for each in measure.inputs]
        asked = list(with_parts([key, *required, *inputs, *tests]))
        self.time = next((each for each in asked if each.kind is Time), self.time)
        asked += with_parts(dimensions.needed_time() if self.time in asked else [])
        pages = [call(IsPage, page)] if (page := dimensions.page()) else []
        used = dict.fromkeys([*with_parts([*dimensions.proofs(), *pages]), *asked])
        self._used |= used
        checks = [
            self._check(column, tests, inputs, column in asked)
            for column in used
            if column in dimensions.checked
        ]
        conditions = [test for test in tests if not any(test in check.conditions for check in checks)]
        read = set(with_parts([key, *inputs, *tests, *pages]))
        required = [
            call(Presence, *e.arguments) if e.kind is Field and e not in read else e for e in required
        ]
        conditions += [call(HasValue, column) for column in inputs if pages and _needs_a_value(question)]
        conditions += [*pages, *(call(Condition, column) for column in dict.fromkeys([*required, *inputs]))]
        by_layout = question.fields_by_layout | dict(measure.fields_by_layout)
        declared = min(by_layout.get(layout.name, 0), len(layout.header or layout.columns))
        min_fields = max(declared, layout.min_fields, *(field + 1 for field in _fields(used)))
        return BoundQuery(number, place, key, inputs, conditions, checks, min_fields)

    def _check(
        self, column: Expression, tests: list[Expression], inputs: list[Expression], is_asked: bool
    ) -> BoundCheck:
        """A column's own conditions do not choose its values: one day's lines would answer for the bad times
        of a month. But a measure is given only what it takes, so that a flood of zeros hides nothing.
        """
        is_measured = column in inputs and column.kind is not Time
        own = [] if is_measured else [test for test in tests if _tested(test) == column]
        return BoundCheck(column, self._dimensions.checked[column], own, is_measured, is_asked)

    def _printed(self, question: Question, name: Name) -> Expression:
        column = self._dimensions.marked(question.marks, name, self._dimensions.single(name))
        return call(Renamed, column, labels) if (labels := question.labels_of(name)) else column


def _needs_a_value(question: Question) -> bool:
    """Then perhaps no page counts, and static files are to blame only if they have such a value."""
    return bool(question.measures) and all(
        any(not name.is_role and name.text != "client_address" for name, _ in measure.inputs)
        for measure in question.measures
    )


def _tested(test: Expression) -> object:
    """A test of the day is one of the time."""
    column = test.arguments[0]
    return column.arguments[0] if column.kind in (Period, Week) else column


def _fields(expressions: Iterable[Expression]) -> set[int]:
    return {
        each.arguments[0]
        for each in expressions
        if each.kind in (Field, Presence) and isinstance(each.arguments[0], int)
    }
