from libc.stdint cimport uint8_t, uint64_t


# An IPv6 address as two numbers. IPv4 is held as ::ffff:a.b.c.d, so all spellings of an address are equal.
cdef struct Address:
    uint64_t high
    uint64_t low


cdef inline Address from_ipv4(uint64_t number) noexcept nogil:
    cdef Address address
    address.high = 0
    address.low = <uint64_t>0xFFFF << 32 | number
    return address


cdef inline bint is_ipv4(const Address* address) noexcept nogil:
    return (address.high | ((address.low >> 32) ^ 0xFFFF)) == 0


# Reads the client's address from a log field. If there is none, returns false and zeroes `out`.
cdef bint parse_address(const uint8_t* text, size_t length, Address* out) noexcept nogil
