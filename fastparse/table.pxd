# A record is a 4-byte key length, the key, and 8 bytes for each number of its states. A block is records end to end.
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from fastparse.aggregates cimport States
from fastparse.base cimport PRESENT, Buffer, Number, Value, load32, load64, uint128_t

cdef enum:
    DIGEST = 16  # in a table of pairs, a key is a digest followed by the group

cdef class HashTable:
    cdef readonly States states
    cdef size_t width
    cdef readonly bint holds_pairs
    cdef uint64_t seed
    cdef Buffer records, slot_memory
    cdef uint64_t* slots  # the hash's low half, then the record's offset plus one
    cdef size_t slot_mask, count

    cdef int add(self, const Value* keys, States given, const Number* states, size_t count) except -1 nogil
    cdef const uint8_t* get(self, Value key) noexcept nogil
    cdef int _resize(self, size_t slot_count) except -1 nogil
    cdef uint64_t _hash(self, Value key) noexcept nogil
    cdef uint64_t _bucket_hash(self, Value key) noexcept nogil

cdef inline Value key_of(const uint8_t* record) noexcept nogil:
    return Value(record + 4, load32(record), PRESENT)

cdef inline size_t record_size(const uint8_t* record, size_t width) noexcept nogil:
    return 4 + <size_t>load32(record) + 8 * width

cdef inline Number* states_of(const uint8_t* record) noexcept nogil:
    return <Number*>(record + record_size(record, 0))

cdef inline const uint8_t* record_end(const uint8_t* record, const uint8_t* end, size_t width) except NULL nogil:
    """For blocks from outside, which may be damaged."""
    if end - record < 4 or <size_t>(end - record) < record_size(record, width):
        with gil:
            raise ValueError("a block of records is cut short")
    return record + record_size(record, width)

cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept nogil:
    cdef uint128_t product = <uint128_t>a * b
    return <uint64_t>product ^ <uint64_t>(product >> 64)

cdef inline uint64_t short_key(Value key) noexcept nogil:
    """Every byte of a key shorter than 8."""
    cdef size_t length = key.length
    if length >= 4:
        return load32(key.text) | <uint64_t>load32(key.text + length - 4) << 32
    return key.text[0] | key.text[length // 2] << 8 | key.text[length - 1] << 16 if length else 0

cdef inline uint64_t differ(Value a, Value b, size_t at) noexcept nogil:
    return load64(a.text + at) ^ load64(b.text + at)

cdef inline bint same(Value a, Value b) noexcept nogil:
    cdef size_t length = a.length
    if length != b.length:
        return False
    if length > 32:
        return memcmp(a.text, b.text, length) == 0
    if length >= 16:
        return not (differ(a, b, 0) | differ(a, b, 8) | differ(a, b, length - 16) | differ(a, b, length - 8))
    if length >= 8:
        return not (differ(a, b, 0) | differ(a, b, length - 8))
    return short_key(a) == short_key(b)

cdef inline uint64_t hash_text(Value key, uint64_t seed) noexcept nogil:
    """Reads only the key's own bytes."""
    cdef const uint8_t* at = key.text
    cdef const uint8_t* end = at + key.length
    cdef uint64_t a = 0, b = 0, state = seed * 0x9E3779B97F4A7C15ULL + key.length
    if key.length > 16:
        while end - at > 16:
            state = mix(load64(at) ^ seed, load64(at + 8) ^ state)
            at += 16
        a, b = load64(end - 16), load64(end - 8)
    elif key.length >= 8:
        a, b = load64(at), load64(end - 8)
    else:
        a = short_key(key)
    return mix(mix(a ^ seed, b ^ state), 0xD6E8FEB86659FD93ULL)
