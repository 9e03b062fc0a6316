from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastparse.base cimport Value

cdef void fingerprints(const Value* values, const uint32_t* lines, size_t count, const uint8_t* key, uint64_t* halves) noexcept nogil
