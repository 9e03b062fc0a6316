MAX_LENGTH: int
MARGIN_LENGTH: int
LONGEST_WORD: int
PLAIN: bytes

class Words:
    def __init__(self, words: list[bytes]) -> None: ...
    def found_in(self, agent: str) -> list[int]: ...
