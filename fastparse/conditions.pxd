from libc.stdint cimport int64_t, uint8_t

from fastparse.base cimport BATCH, Buffer, Objects
from fastparse.columns cimport Column
from fastparse.lines cimport Lines

cdef class Predicate(Column):
    cdef uint8_t holds[BATCH]

cdef class Condition:
    cdef Column column
    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil

cdef void apply_all(Objects conditions, uint8_t* verdicts, size_t count) noexcept nogil

cdef class Check:
    cdef Column column
    cdef Objects conditions
    cdef bint is_measured, batch_is_whole
    cdef int64_t given, bad, first_offset
    cdef Buffer first_value
    cdef str complaint
    cdef int tally(self, Lines lines, const uint8_t* verdicts) except -1 nogil
    cdef void reject(self, Lines lines, uint8_t* verdicts) noexcept nogil
