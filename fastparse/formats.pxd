from libc.stdint cimport uint8_t

from fastparse.base cimport Buffer, Number, Value

cdef class Printer:
    cdef Buffer output
    cdef size_t keys, figures, width
    cdef const uint8_t* kinds
    cdef Value null
    cdef tuple owned
    cdef int row(self, Value key, const Number* states) except -1 nogil
