from fastparse.columns import Column
from fastparse.formats import Printer
from fastparse.lines import Lines
from fastparse.table import HashTable

class Sink: ...

class Printing(Sink):
    def __init__(self, printer: Printer, key: Column) -> None: ...

class Listing(Sink):
    lines: Lines
    def drain(self, chunk: bytes | bytearray | memoryview, offset: int) -> list[tuple[int, str]]: ...

class Grouping(Sink):
    def __init__(self, table: HashTable, place: int, key: Column, number: Column | None = ...) -> None: ...
