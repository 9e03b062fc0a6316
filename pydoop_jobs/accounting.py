"""Accounts for every line read, and refuses input of which too much was rejected."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastparse.scanner import VERDICT_NAMES
from pydoop_jobs.errors import InputError

SAMPLES_PER_FILE = 3
_SAMPLES_SHOWN = 5
_SAMPLE_BYTES = 100
_FIRST_REJECTION = 3
_TIME_HINT = " A CSV file's date must be its first field; --date-format settles dates such as 01-02-2023."


class LineCounts(NamedTuple):
    read: int
    counted: int
    filtered: int
    blank_or_header: int
    rejected: dict[str, int]

    @classmethod
    def from_tallies(cls, tallies: Sequence[int]) -> "LineCounts":
        reasons = zip(VERDICT_NAMES[_FIRST_REJECTION:], tallies[_FIRST_REJECTION:], strict=True)
        return cls(sum(tallies), tallies[0], tallies[1], tallies[2], {name: n for name, n in reasons if n})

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


class Accounts:
    """One task's tallies or, added up, a whole run's."""

    def __init__(self, tables: int) -> None:
        self.tasks = 0
        self.files: dict[str, list[int]] = {}
        self.tables = [_no_tallies() for _ in range(tables)]
        self.samples: dict[str, list[Rejected]] = {}

    def add_file(self, name: str, tallies: Sequence[int]) -> None:
        _add(self.files.setdefault(name, _no_tallies()), tallies)

    def add_table(self, number: int, tallies: Sequence[int]) -> None:
        _add(self.tables[number], tallies)

    def samples_wanted(self, name: str, offset: int) -> int:
        """How many rejected lines from `offset` on could be among the file's first."""
        return SAMPLES_PER_FILE - sum(sample.offset < offset for sample in self.samples.get(name, ()))

    def add_sample(self, name: str, offset: int, verdict: int, line: bytes | memoryview) -> None:
        start = repr(bytes(line[:_SAMPLE_BYTES]).decode(errors="replace")) + "..." * (
            len(line) > _SAMPLE_BYTES
        )
        self._keep(name, [Rejected(name, offset, VERDICT_NAMES[verdict], start)])

    def _keep(self, name: str, samples: Iterable[Rejected]) -> None:
        self.samples[name] = sorted([*self.samples.get(name, []), *samples])[:SAMPLES_PER_FILE]

    def as_notes(self) -> bytes:
        return json.dumps([self.files, self.tables, self.samples]).encode()

    def add_notes(self, notes: bytes) -> None:
        files, tables, samples = json.loads(notes)
        self.tasks += 1
        for name, tallies in files.items():
            self.add_file(name, tallies)
        for number, tallies in enumerate(tables):
            self.add_table(number, tallies)
        for name, found in samples.items():
            self._keep(name, map(Rejected._make, found))

    def totals(self) -> list[int]:
        return [sum(column) for column in zip(_no_tallies(), *self.files.values(), strict=True)]

    @property
    def lines(self) -> LineCounts:
        return LineCounts.from_tallies(self.totals())

    def first_rejected(self) -> list[Rejected]:
        return sorted(sample for samples in self.samples.values() for sample in samples)[:_SAMPLES_SHOWN]

    def check(self, expected: str, max_percent: float | None) -> None:
        """Raise if over half of a file was rejected, or over 5% of all lines and more than 100.

        A `max_percent` under 5 asks for strictness, so it holds however few the lines are.
        """
        files = {name: LineCounts.from_tallies(tallies) for name, tallies in sorted(self.files.items())}
        spoiled = [
            name for name, lines in files.items() if _percent_rejected(lines) > max(50, max_percent or 0)
        ]
        lines, allowed = self.lines, 5 if max_percent is None else max_percent
        if spoiled:
            name, lines, where = spoiled[0], files[spoiled[0]], spoiled[0]
        elif _percent_rejected(lines) > allowed and (_rejected(lines) > 100 or allowed < 5):
            name, where = max(files, key=lambda name: _rejected(files[name])), "the input"
        else:
            return
        hint = _TIME_HINT * ("impossible time" in lines.rejected)
        raise InputError(
            f"{where} is unusable: {_rejected(lines):,} of {lines.read:,} lines were rejected"
            f"{lines.reasons()}. Expected {expected}; found {self.samples[name][0]}. "
            f"--layout reads other logs, and --max-rejected PERCENT allows more.{hint}"
        )


def _no_tallies() -> list[int]:
    return [0] * len(VERDICT_NAMES)


def _add(total: list[int], tallies: Iterable[int]) -> None:
    for verdict, lines in enumerate(tallies):
        total[verdict] += lines


def _rejected(lines: LineCounts) -> int:
    return sum(lines.rejected.values())


def _percent_rejected(lines: LineCounts) -> float:
    """Blank lines do not excuse a file of which nothing else could be read."""
    return (
        100 * _rejected(lines) / ((lines.read if lines.counted or lines.filtered else _rejected(lines)) or 1)
    )
