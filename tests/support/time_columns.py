"""Runs texts through the kernel's columns of times."""

from datetime import datetime, timedelta

from fastparse.aggregates import Aggregate, States
from fastparse.columns import Field, Joined
from fastparse.conditions import Check
from fastparse.figures import Kind
from fastparse.lines import Lines
from fastparse.query import Query
from fastparse.records import rows_of
from fastparse.scanner import Scanner
from fastparse.sinks import Grouping
from fastparse.table import HashTable
from fastparse.times import Instant, Time

EPOCH = datetime(1970, 1, 1)


def printed(seconds):
    return str(EPOCH + timedelta(seconds=seconds))


def read_all(texts, **options):
    """For each text its time as printed, that in seconds, and its instant; or None."""
    place, field = Field(0), Field(1)
    instant = Instant(time := Time(field, **options))
    key, tables = Joined(b"\t", place, instant), [HashTable(States(Aggregate())) for _ in range(2)]
    queries = [
        Query(0, [Check(column, [], False, "time")], [], Grouping(table, 0, key, column))
        for table, column in zip(tables, [time, instant], strict=True)
    ]
    scanner = Scanner(Lines(b"\x01"), [place, field, time, instant, key], queries)
    scanner.scan("".join(f"{at}\x01{text}\n" for at, text in enumerate(texts)).encode())
    times, instants = (rows_of(table.drain()[0], 2, [Kind.WHOLE]) for table in tables)
    rows = {int(at): (*row, last[-1]) for (at, *row), last in zip(times, instants, strict=True)}
    return [rows.get(at) for at in range(len(texts))]
