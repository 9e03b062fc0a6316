from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastparse.base cimport BATCH, Buffer
from fastparse.columns cimport Column

cdef struct Entry:
    uint64_t first, second  # of a digest, whose first word is made odd
    int64_t answer

cdef class Memo:
    cdef Column digests
    cdef Buffer memory
    cdef Entry* entries
    cdef size_t mask, count, most_bytes
    cdef uint32_t new[BATCH]  # the lines whose values are not known
    cdef bint make_room(self, size_t beside) except -1 nogil
    cdef int _resize(self, size_t size, bint keeps) except -1
    cdef size_t recall(self, size_t count, int64_t* answers) noexcept nogil
    cdef bint recall_one(self, size_t line, int64_t* answers) noexcept nogil
    cdef void learn(self, size_t line, int64_t answer) noexcept nogil
