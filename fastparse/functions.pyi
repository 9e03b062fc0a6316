from collections.abc import Callable

from fastparse.columns import Column

class Called(Column):
    def __init__(
        self, source: Column, function: Callable[[str | None], object], most_bytes: int, seed: int
    ) -> None: ...
