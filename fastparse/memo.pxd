from libc.stdint cimport uint32_t

from fastparse.base cimport BATCH, Number, Value
from fastparse.table cimport HashTable

cdef class Memo:
    cdef HashTable known
    cdef size_t most_bytes
    cdef uint32_t new[BATCH]  # the lines whose values are not known
    cdef bint make_room(self, size_t beside) except -1 nogil
    cdef size_t recall(self, const Value* values, size_t count, Number* answers) noexcept nogil
    cdef bint recall_one(self, Value value, Number* answer) noexcept nogil
    cdef int learn(self, Value value, Number answer) except -1 nogil
