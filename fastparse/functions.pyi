from collections.abc import Callable

from fastparse.columns import Column
from fastparse.memo import Memo

class Called(Column):
    def __init__(self, source: Column, function: Callable[[str | None], object], memo: Memo) -> None: ...
