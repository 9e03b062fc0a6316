from libc.stdint cimport uint8_t

cdef extern from "search.h" nogil:
    unsigned fp_first_either(const uint8_t* at, uint8_t a, uint8_t b)
    unsigned fp_first_likeness(const uint8_t* at, const uint8_t* text, size_t length, uint8_t blur)
