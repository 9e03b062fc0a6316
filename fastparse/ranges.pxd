from libc.stdint cimport uint8_t, uint16_t, uint32_t

from fastparse.address cimport Address


cdef struct Label:
    uint32_t offset
    uint32_t length


cdef class RangeTable:
    cdef readonly uint32_t region_count  # every region number is below it
    cdef const uint8_t[::1] content
    cdef const Address* ipv6_starts
    cdef const uint32_t* index
    cdef const uint32_t* range_regions
    cdef const Label* labels
    cdef const uint16_t* ipv4_starts
    cdef const uint8_t* text
    cdef uint32_t ipv4_count
    cdef uint32_t text_size

    # Region 0 is unknown, and the all-zero address is in it. Fastest with a few hundred addresses a call.
    cdef void find_many(self, const Address* addresses, uint32_t* regions, size_t count) noexcept nogil

    # The printed bytes of part 0 (country), 1 (province), 2 (city) or 3 (isp). 16 readable bytes follow them.
    cdef const uint8_t* label(self, uint32_t region, int part, uint32_t* length) noexcept nogil
