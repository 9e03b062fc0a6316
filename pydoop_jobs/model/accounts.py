"""Accounts for every line read, and refuses input of which too much was rejected."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fastparse.conditions import Check
from fastparse.scanner import VERDICT_NAMES
from pydoop_jobs.errors import InputError
from pydoop_jobs.model.sightings import Sightings

SAMPLES_PER_FILE = 3
SAMPLES_SHOWN = 5
_SAMPLE_BYTES = 100
_COUNTED, _NOT_A_PAGE, _FILTERED, _BLANK, _FIRST_REJECTION = range(5)
STRAY_LINES = 3  # of a file, such as a notice that it was rotated
_TOLERATED_LINES = 100
_HINTS = {
    "impossible time": "--date-format settles dates such as 01-02-2023.",
    "too many fields": "A value may hold the separator. If the log has more columns, give max_fields.",
}


class LineCounts(NamedTuple):
    read: int
    counted: int
    filtered: int
    blank_or_header: int
    rejected: dict[str, int]

    @classmethod
    def from_tallies(cls, tallies: Sequence[int]) -> "LineCounts":
        reasons = zip(VERDICT_NAMES[_FIRST_REJECTION:], tallies[_FIRST_REJECTION:], strict=True)
        rejected, filtered = {name: n for name, n in reasons if n}, tallies[_FILTERED] + tallies[_NOT_A_PAGE]
        return cls(sum(tallies), tallies[_COUNTED], filtered, tallies[_BLANK], rejected)

    def __str__(self) -> str:
        return (
            f"{self.read:,} lines read = {self.counted:,} counted + {self.filtered:,} filtered out + "
            f"{sum(self.rejected.values()):,} rejected{self.reasons()} + "
            f"{self.blank_or_header:,} blank or header"
        )

    def reasons(self) -> str:
        return (
            f" ({', '.join(f'{n:,} {reason}' for reason, n in self.rejected.items())})"
            if self.rejected
            else ""
        )


class Rejected(NamedTuple):
    file: str
    offset: int
    reason: str
    start: str  # of the line, with control characters escaped

    def __str__(self) -> str:
        return f"{self.file}, byte {self.offset}: {self.reason}: {self.start}"


class Tolerated:
    """How many bad values a column may have, by what it is used for, even where they are over 5%."""

    MEASURE = 0
    COMPARISON = 3
    TIME = _TOLERATED_LINES


class Checked(NamedTuple):
    """A column that one query reads as a time or a number."""

    check: Check
    query: int
    column: str
    wanted: str  # what its values should be
    tolerated: int


class Values(NamedTuple):
    """What such a column was given. Missing values, and lines that the job leaves out, are not among them."""

    given: int
    bad: int
    tolerated: int
    first: tuple[str, int, str] | None  # bad one: its file, its line's offset, and the complaint

    def plus(self, other: "Values") -> "Values":
        first = min(filter(None, (self.first, other.first)), default=None)
        return Values(self.given + other.given, self.bad + other.bad, self.tolerated, first)

    def are_too_bad(self, max_percent: float | None) -> bool:
        percent = 100 * self.bad / (self.given or 1)
        return _is_most(percent, max_percent) or _is_many(percent, self.bad, self.tolerated, max_percent)

    def __str__(self) -> str:
        assert self.first
        file, offset, complaint = self.first
        return f"{self.bad:,} of {self.given:,} values of {complaint} ({file}, byte {offset})"


class Accounts:
    """One task's tallies or, added up, a whole run's."""

    def __init__(self) -> None:
        self.files: dict[str, list[int]] = {}
        self._queries: dict[str, list[int]] = {}
        self.samples: dict[str, list[Rejected]] = {}
        self._values: dict[str, Values] = {}
        self.sightings = Sightings()

    def add_file(self, name: str, tallies: Sequence[int]) -> None:
        _add(self.files.setdefault(name, _no_tallies()), tallies)

    def add_query(self, number: int | str, tallies: Sequence[int]) -> None:
        _add(self._queries.setdefault(str(number), _no_tallies()), tallies)

    def lines_of_query(self, number: int) -> LineCounts:
        return LineCounts.from_tallies(self._queries.get(str(number), _no_tallies()))

    def add_values(self, name: str, checked: Checked) -> None:
        given, bad, offset, value = checked.check.take_tally()
        complaint = f"{checked.column} are not {checked.wanted}, such as {_shown(value)}"
        first = (name, offset, complaint) if bad else None
        key = f"{checked.query} {checked.wanted} {checked.column}"
        self._add_values(key, Values(given, bad, checked.tolerated, first))

    def _add_values(self, key: str, values: Values) -> None:
        self._values[key] = self._values[key].plus(values) if key in self._values else values

    def add_sightings(self, sightings: Sightings) -> None:
        self.sightings = self.sightings.plus(sightings)

    def samples_wanted(self, name: str, offset: int) -> int:
        """How many rejected lines from `offset` on could be among the file's first."""
        return SAMPLES_PER_FILE - sum(sample.offset < offset for sample in self.samples.get(name, ()))

    def add_sample(self, name: str, offset: int, reason: str, line: bytes | memoryview) -> None:
        self._keep(name, [Rejected(name, offset, reason, _shown(line))])

    def _keep(self, name: str, samples: Iterable[Rejected]) -> None:
        self.samples[name] = sorted([*self.samples.get(name, []), *samples])[:SAMPLES_PER_FILE]

    def as_notes(self) -> bytes:
        return json.dumps([self.files, self._queries, self.samples, self._values, self.sightings]).encode()

    def add_notes(self, notes: bytes) -> None:
        files, queries, samples, values, sightings = json.loads(notes)
        self.add_sightings(Sightings(*sightings))
        for name, tallies in files.items():
            self.add_file(name, tallies)
        for number, tallies in queries.items():
            self.add_query(number, tallies)
        for name, found in samples.items():
            self._keep(name, map(Rejected._make, found))
        for key, (given, bad, tolerated, first) in values.items():
            self._add_values(key, Values(given, bad, tolerated, first and tuple(first)))

    def totals(self) -> list[int]:
        return [sum(column) for column in zip(_no_tallies(), *self.files.values(), strict=True)]

    @property
    def lines(self) -> LineCounts:
        return LineCounts.from_tallies(self.totals())

    @property
    def not_pages(self) -> int:
        """The lines that were filtered out only for being no request for a page."""
        return self.totals()[_NOT_A_PAGE]

    def counters(self) -> dict[str, int]:
        """For Hadoop's, where those are among the filtered ones too."""
        counters = {"read": self.lines.read, **dict(zip(VERDICT_NAMES, self.totals(), strict=True))}
        return counters | {VERDICT_NAMES[_FILTERED]: self.lines.filtered}

    def first_rejected(self) -> list[Rejected]:
        return sorted(sample for samples in self.samples.values() for sample in samples)[:SAMPLES_SHOWN]

    def check(self, expected: str, max_percent: float | None, advice_on: Callable[[str], str]) -> None:
        """Raise if too many of the lines were rejected, or of the values that a column was given."""
        self.sightings.check_keys()
        if max_percent != 100:
            self.sightings.check_numbers(may_reject=max_percent is not None)
        spoiled = [values for _, values in sorted(self._values.items()) if values.are_too_bad(max_percent)]
        cause = f"{max(spoiled, key=lambda values: values.bad / values.given)}. " if spoiled else ""
        unusable = self._unusable(max_percent)
        if unusable and not (cause and _main_reason(unusable[2]) == "not a number"):
            where, name, lines = unusable
            hints = [hint for reason, hint in _HINTS.items() if reason in lines.rejected]
            advice = advice_on(name) or "--layout reads other logs, and --max-rejected PERCENT allows more."
            raise InputError(
                f"{where} is unusable: {_rejected(lines):,} of {lines.read:,} lines were rejected"
                f"{lines.reasons()}. {cause}Expected {expected}; found {self.samples[name][0]}. "
                f"{' '.join([*hints, advice])}"
            )
        if cause:
            raise InputError(f"the input is unusable: {cause}--max-rejected PERCENT allows more.")
        if self.lines.counted or self.lines.filtered > self.not_pages:
            self.sightings.check()
        if self.not_pages and not self.lines.counted:
            raise InputError(
                f"no line counted, and {self.not_pages:,} that matched are requests for static files, as "
                "for a tracking pixel, or hold no HTTP request. --all-requests counts them."
            )

    def _unusable(self, max_percent: float | None) -> tuple[str, str, LineCounts] | None:
        """What has too many rejected lines, a file that shows it, and the lines in question."""
        files = {name: LineCounts.from_tallies(tallies) for name, tallies in sorted(self.files.items())}
        for name, lines in files.items():
            is_judged = _rejected(lines) > STRAY_LINES or len(files) == 1
            if is_judged and _is_most(_percent_rejected(lines), max_percent):
                return name, name, lines
        lines = self.lines
        percent = _percent_rejected(lines)
        if _is_most(percent, max_percent) or _is_many(
            percent, _rejected(lines), _TOLERATED_LINES, max_percent
        ):
            return "the input", max(files, key=lambda name: _rejected(files[name])), lines
        return None


def reason_for(verdict: int, complaint: str, value: bytes) -> str:
    return f"{VERDICT_NAMES[verdict]}: {complaint} {_shown(value)}" if complaint else VERDICT_NAMES[verdict]


def tallies_of(counted: int, blank: int) -> list[int]:
    tallies = _no_tallies()
    tallies[_COUNTED], tallies[_BLANK] = counted, blank
    return tallies


def _is_most(percent: float, max_percent: float | None) -> bool:
    return percent > max(50, max_percent or 0)


def _is_many(percent: float, count: int, tolerated: int, max_percent: float | None) -> bool:
    """A `max_percent` under 5 asks for strictness, so it holds however low the count is."""
    allowed = 5 if max_percent is None else max_percent
    return percent > allowed and (count > tolerated or allowed < 5)


def _shown(text: bytes | memoryview) -> str:
    return repr(bytes(text[:_SAMPLE_BYTES]).decode(errors="replace")) + "..." * (len(text) > _SAMPLE_BYTES)


def _no_tallies() -> list[int]:
    return [0] * len(VERDICT_NAMES)


def _add(total: list[int], tallies: Iterable[int]) -> None:
    for verdict, lines in enumerate(tallies):
        total[verdict] += lines


def _rejected(lines: LineCounts) -> int:
    return sum(lines.rejected.values())


def _main_reason(lines: LineCounts) -> str:
    return max(lines.rejected, key=lines.rejected.__getitem__)


def _percent_rejected(lines: LineCounts) -> float:
    """Blank lines do not excuse a file of which nothing else could be read."""
    return (
        100 * _rejected(lines) / ((lines.read if lines.counted or lines.filtered else _rejected(lines)) or 1)
    )
