from fastparse.columns import Column

class Memo:
    def __init__(self, digests: Column, most_bytes: int) -> None: ...
