from enum import IntEnum

PLACES: int
PLACES_OF_A_MEAN: int

class Kind(IntEnum):
    WHOLE = 0
    DECIMAL = 1
    MEAN = 2
