from fastparse.columns import Column
from fastparse.ranges import RangeTable

class Client(Column): ...

class Region(Column):
    def __init__(self, source: Client, table: RangeTable) -> None: ...

class Place(Column):
    def __init__(self, source: Region, part: int) -> None: ...
