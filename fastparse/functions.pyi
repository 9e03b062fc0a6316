from collections.abc import Callable

from fastparse.columns import Column
from fastparse.memo import Memo
from fastparse.words import Words

class Called(Column):
    def __init__(
        self, source: Column, function: Callable[[str | None], object], memo: Memo, words: Words | None = ...
    ) -> None: ...
