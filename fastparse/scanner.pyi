from collections.abc import Callable, Iterable

from fastparse.columns import Column
from fastparse.conditions import Predicate
from fastparse.lines import Lines
from fastparse.query import Query
from fastparse.screen import Screen
from fastparse.sieve import Sieve

VERDICT_NAMES: tuple[str, ...]

class Scanner:
    body_start: int
    lines: Lines
    def __init__(
        self,
        lines: Lines,
        columns: Iterable[Column],
        queries: Iterable[Query],
        screen: Screen | None = ...,
        sieve: Sieve | None = ...,
        days: Predicate | None = ...,
    ) -> None: ...
    def scan(
        self,
        chunk: bytes | memoryview,
        offset: int = ...,
        most_rejections: int = ...,
        pause: Callable[[], None] | None = ...,
    ) -> list[tuple[int, int, int, str, bytes]]: ...
    def take_tallies(self) -> list[int]: ...
    def take_lines_in_days(self) -> int: ...
