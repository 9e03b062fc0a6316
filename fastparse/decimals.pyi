from fastparse.columns import Column

class DecimalNumber(Column):
    spellings: dict[str, bytes]

def read_decimal(text: bytes) -> int | None: ...
