"""Conditions filter out the lines that a job does not want."""
from libc.stdint cimport int64_t

from fastparse.base cimport COUNTED, FILTERED, PRESENT, Value
from fastparse.table cimport Table


cdef inline void require(uint8_t* verdict, bint holds) noexcept nogil:
    verdict[0] += FILTERED * ((verdict[0] == COUNTED) & (not holds))


cdef class Condition:
    """The column has a value."""

    def __init__(self, Column column not None):
        self.column = column

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        cdef const Value* values = self.column.values
        for i in range(count):
            require(verdicts + i, values[i].state == PRESENT)


cdef class Between(Condition):
    """The column's number is from `least` to `greatest`."""

    cdef int64_t least, greatest

    def __init__(self, Column column not None, least, greatest):
        self.column, self.least, self.greatest = column, least, greatest

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        cdef const int64_t* numbers = self.column.numbers
        for i in range(count):
            require(
                verdicts + i,
                (self.column.values[i].state == PRESENT) & (self.least <= numbers[i]) & (numbers[i] <= self.greatest),
            )


cdef class OneOf(Condition):
    """The column prints as one of `choices`, or with `negated` as none of them."""

    cdef Table choices
    cdef bint negated

    def __init__(self, Column column not None, choices, bint negated):
        cdef Value key
        cdef bytes choice
        self.column, self.negated, self.choices = column, negated, Table("", 0x243F6A8885A308D3)
        for choice in choices:
            key = Value(choice, len(choice), PRESENT)
            self.choices.add(&key, NULL, 1)

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        for i in range(count):
            require(verdicts + i, (self.choices.get(self.column.values[i]) != NULL) != self.negated)
