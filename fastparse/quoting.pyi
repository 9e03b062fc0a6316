from enum import IntEnum

class Quoting(IntEnum):
    NONE = 0
    CSV = 1
    ACCESS_LOG = 2
