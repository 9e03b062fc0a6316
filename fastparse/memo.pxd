from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastparse.base cimport BATCH, Buffer, Value

cdef struct Entry:
    uint64_t first, second  # of a fingerprint, whose first word is made odd
    int64_t answer

cdef class Memo:
    cdef Buffer key, memory
    cdef uint64_t prints[2 * BATCH]
    cdef Entry* entries
    cdef size_t mask, count, most_bytes
    cdef bint make_room(self, size_t beside) except -1 nogil
    cdef int _resize(self, size_t size, bint keeps) except -1
    cdef size_t recall(self, const Value* values, uint32_t* lines, size_t count, int64_t* answers) noexcept nogil
    cdef bint recall_one(self, size_t line, int64_t* answers) noexcept nogil
    cdef void learn(self, size_t line, int64_t answer) noexcept nogil
