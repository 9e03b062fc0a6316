from collections.abc import Iterable

from fastparse.columns import Column

class Predicate(Column): ...

class Condition:
    def __init__(self, column: Column) -> None: ...

class IsPage(Condition): ...

class Meets(Condition):
    has_matched: bool
    def __init__(self, column: Column, negated: bool, *predicates: Predicate) -> None: ...

class Check:
    def __init__(
        self, column: Column, conditions: Iterable[Condition], is_measured: bool, name: str
    ) -> None: ...
    def take_tally(self) -> tuple[int, int, int, bytes]: ...
