from fastparse.columns import Column
from fastparse.spellings import DateOrder as DateOrder

class Time(Column):
    def __init__(
        self, source: Column, order: DateOrder = ..., zone: bytes = b"", is_utc: bool = False
    ) -> None: ...
    def take_offsets(self) -> tuple[int, int] | None: ...

class Instant(Column):
    met_no_offset: bool
    def __init__(self, source: Time) -> None: ...

class Period(Column):
    def __init__(self, source: Time, length: int) -> None: ...

class Week(Column):
    def __init__(self, source: Time) -> None: ...

class OrderEvidence(Column):
    day_first: bool
    month_first: bool
    either: bool

def read_time(value: bytes, order: DateOrder, numbers: bool = False) -> tuple[str, int] | None: ...
