from collections.abc import Iterable

from fastparse.columns import Column
from fastparse.conditions import Predicate
from fastparse.memo import Memo

def compiled(pattern: bytes) -> object: ...
def found_among(pattern: bytes, texts: Iterable[bytes]) -> set[bytes]: ...

class Regex(Predicate):
    def __init__(self, source: Column, pattern: bytes, words: Iterable[bytes], memo: Memo) -> None: ...
