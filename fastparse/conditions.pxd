from libc.stdint cimport uint8_t

from fastparse.columns cimport Column

cdef class Condition:
    cdef Column column
    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil
