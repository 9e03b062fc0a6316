"""Makes the kernel's scanner from bound queries."""

from collections.abc import Callable

from fastparse.columns import Column
from fastparse.conditions import Check
from fastparse.decimals import DecimalNumber
from fastparse.query import Query
from fastparse.quoting import Quoting
from fastparse.scanner import Scanner
from fastparse.sieve import Sieve
from fastparse.sinks import Sink
from fastparse.times import Instant, Time
from pydoop_jobs.compiler.binding import Binding, BoundQuery
from pydoop_jobs.compiler.expressions import Expression, Made, with_parts
from pydoop_jobs.layouts.cutting import lines_of, screen_of
from pydoop_jobs.model.accounts import Accounts, Checked, Tolerated
from pydoop_jobs.model.sightings import Sightings

_WANTED: dict[object, tuple[str, int]] = {
    Time: ("possible times", Tolerated.TIME),
    DecimalNumber: ("numbers", Tolerated.COMPARISON),
}


class Scan:
    def __init__(
        self,
        binding: Binding,
        sink_for: Callable[..., Sink],
        function_for: Callable[[str], object] | None = None,
    ) -> None:
        """`sink_for` takes a question's number, a measure's place, the key and the measure's inputs.

        It is not kept: in a cycle with its mapper, the tables would outlive the task.
        """
        self._made = Made({each: function_for(*each.arguments) for each in binding.functions if function_for})
        self._checked: list[Checked] = []
        sieve = self._sieve(binding.sieved, binding.queries) if binding.sieved else None
        sieved = set(self._made)
        self._queries = [self._query(*numbered, sink_for) for numbered in enumerate(binding.queries)]
        self._sought = {name: self._made[each] for each, name in binding.sought.items()}
        self._unforeseen = {name: self._made[each] for each, name in binding.unforeseen.items()}
        made = (each for expression, each in self._made.items() if expression not in sieved)
        layout, columns = binding.layout, [each for each in made if isinstance(each, Column)]
        days = self._made[binding.days] if binding.days else None
        self.scanner = Scanner(lines_of(layout), columns, self._queries, screen_of(layout), sieve, days)
        self._instants = [each for each in columns if isinstance(each, Instant)]
        self._numbers = {  # only spreadsheets write marks between thousands
            check.name: self._made[check.column]
            for query in binding.queries
            for check in query.checks
            if check.column.kind is DecimalNumber and layout.quoting == Quoting.CSV
        }
        self._layout_name, self._skipped = layout.name, binding.skipped
        self._conditions = {text: self._made[each] for text, each in binding.conditions.items()}
        self._time: Time | None = self._made[binding.time] if binding.time and not layout.zone else None

    def columns_of(self, expression: Expression) -> list[Column]:
        """Its own, after those that it is made of."""
        made = (self._made[each] for each in dict.fromkeys(with_parts([expression])))
        return [each for each in made if isinstance(each, Column)]

    def account_for(self, file: str, accounts: Accounts) -> None:
        """The lines scanned since the last call."""
        accounts.add_file(file, self.scanner.take_tallies())
        for number, query in enumerate(self._queries):
            accounts.add_query(number, query.take_tallies())
        for checked in self._checked:
            accounts.add_values(file, checked)
        offsets = (self._time and self._time.take_offsets()) or ()
        sightings = Sightings(
            {self._layout_name: file},
            {name: column.is_found for name, column in self._sought.items()},
            [(offset, file) for offset in offsets],
            any(instant.met_no_offset for instant in self._instants),
            self.scanner.lines.met_other_bytes,
            {text: each.has_matched for text, each in self._conditions.items()},
            dict.fromkeys(self._skipped, file),
            {name: file for name, column in self._unforeseen.items() if column.is_found},
            {
                f"{kind} {name}": example.decode()
                for name, column in self._numbers.items()
                for kind, example in column.spellings.items()
            },
            self.scanner.take_lines_in_days(),
        )
        accounts.add_sightings(sightings)

    def _sieve(self, page: Expression, queries: list[BoundQuery]) -> Sieve:
        checked = {check.column for query in queries for check in query.checks if not check.is_measured}
        own = dict.fromkeys(with_parts([page, *checked]))
        wanted = [each for query in queries for each in (query.key, *query.inputs, *query.conditions)]
        parts = {part for each in with_parts(wanted) if each not in own for part in each.arguments}
        read_later = [self._made[each] for each in own if each in {*checked, *wanted, *parts}]
        columns = [made for each in own if isinstance(made := self._made[each], Column)]
        fields = max(query.min_fields for query in queries)
        return Sieve(columns, self._made[page], map(self._made.__getitem__, checked), read_later, fields)

    def _query(self, number: int, query: BoundQuery, sink_for: Callable[..., Sink]) -> Query:
        made, checks = self._made.__getitem__, []
        sink = sink_for(query.question, query.place, made(query.key), *map(made, query.inputs))
        for column, name, conditions, is_measured, is_asked in query.checks:
            checks.append(Check(made(column), map(made, conditions), is_measured, name))
            if is_asked and column.kind in _WANTED:
                wanted, tolerated = _WANTED[column.kind]
                tolerated = Tolerated.MEASURE if is_measured else tolerated
                self._checked.append(Checked(checks[-1], number, name, wanted, tolerated))
        return Query(query.min_fields, checks, map(made, query.conditions), sink)
