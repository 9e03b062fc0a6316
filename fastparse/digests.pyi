from fastparse.columns import Column

KEY_BYTES: int

class Digest(Column):
    def __init__(self, source: Column, key: bytes) -> None: ...
