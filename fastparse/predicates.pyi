from collections.abc import Iterable, Sequence

from fastparse.columns import Column
from fastparse.conditions import Predicate

class During(Predicate):
    def __init__(self, source: Column, least: int, greatest: int) -> None: ...

class Between(Predicate):
    def __init__(self, source: Column, least: int, greatest: int) -> None: ...

class OneOf(Predicate):
    def __init__(self, source: Column, choices: Iterable[bytes]) -> None: ...

class Wildcard(Predicate):
    def __init__(self, source: Column, pieces: Sequence[bytes]) -> None: ...

class InNetworks(Predicate):
    def __init__(self, source: Column, ranges: Iterable[tuple[int, int]]) -> None: ...

def matches(value: bytes, pieces: Sequence[bytes]) -> bool: ...
