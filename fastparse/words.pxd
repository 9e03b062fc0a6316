from libc.stdint cimport uint8_t, uint64_t

from fastparse.base cimport Buffer, Value
from fastparse.table cimport HashTable

cdef class Words:
    cdef HashTable numbers
    cdef Buffer lengths  # by a hash of their first bytes, a bit for each length that words have
    cdef uint64_t short_lengths  # of those too short for that
    cdef int shift
    cdef bint _search(self, Value text, void* found) except -1 nogil
    cdef bint may_be_in(self, Value text) except -1 nogil
