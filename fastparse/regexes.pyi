from fastparse.columns import Column
from fastparse.conditions import Predicate

def compiled(pattern: bytes) -> object: ...

class Regex(Predicate):
    def __init__(self, source: Column, pattern: bytes, most_bytes: int, seed: int) -> None: ...
