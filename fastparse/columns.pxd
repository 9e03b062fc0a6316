from libc.stdint cimport int64_t, uint32_t

from fastparse.base cimport BATCH, Buffer, Value, Verdict
from fastparse.lines cimport Lines

cdef class Column:
    cdef Value values[BATCH]  # padded, printable text
    cdef int64_t numbers[2 * BATCH]  # one for each line, or two for a decimal
    cdef Verdict rejection  # for a line whose value is INVALID; COUNTED for none
    cdef Column source
    cdef Buffer spare
    cdef int fill(self, Lines lines) except -1 nogil
    cdef int object_to(self, size_t line) except -1 nogil
    cdef void keep(self, const uint32_t* staying, size_t count) noexcept nogil
