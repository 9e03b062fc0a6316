"""128-bit keyed digests, which stand in for visitors when counting distinct ones.

Each half is a multilinear hash: the top 64 bits of k0 + k1*m1 + k2*m2 + ... modulo 2**128, with random
128-bit k. That family is strongly universal (Dietzfelbinger, 1996), so two different values of up to
SHORT bytes have the same digest with a probability of exactly 2**-128, whatever they are.

Longer values are first shrunk a block at a time by NH (Black and others, 1999), at a quarter of the
multiplications. Under two keys, two different blocks shrink alike with a probability of 2**-128 at most.
"""
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastparse.base cimport BATCH, PADDING, Value, load64, uint128_t
from fastparse.columns cimport Column
from fastparse.lines cimport Lines

cdef enum:
    SHORT = 64
    WORDS = 2 + SHORT // 8  # a constant, the length, and the value; or the digest so far and a shrunk block
    BLOCK = 256
    USUAL_AGENT = 192
    KEY_SIZE = 2 * WORDS * 16 + 2 * BLOCK

KEY_BYTES = KEY_SIZE


cdef class Digest(Column):
    cdef uint8_t key[KEY_SIZE]
    cdef uint64_t digests[2 * BATCH + PADDING]

    def __init__(self, Column source not None, bytes key not None):
        if len(key) != KEY_BYTES:
            raise ValueError(f"the key must have {KEY_BYTES} bytes")
        self.source = source
        memcpy(self.key, <char*>key, len(key))

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Value value
        for i in range(lines.count):
            value = self.source.values[i]
            digest(value, self.key, &self.digests[2 * i])
            self.values[i] = Value(<uint8_t*>&self.digests[2 * i], 16, value.state)
        return 0


cdef void fingerprints(const Value* values, const uint32_t* lines, size_t count, const uint8_t* key, uint64_t* halves) noexcept nogil:
    """For caches, at a third of a digest's cost: a value of one block is only shrunk, and under one key.

    Two of those have the same fingerprint with a probability of 2**-64 at most.
    """
    cdef size_t i, line
    cdef uint64_t words[4]
    for i in range(count):
        line = lines[i]
        if 16 <= values[line].length <= BLOCK:
            # Most agents get one size, which is no branch to mispredict. The unused half is not computed.
            if 64 < values[line].length <= USUAL_AGENT:
                shrink(values[line].text, values[line].length, USUAL_AGENT, key + 2 * WORDS * 16, words)
            else:
                shrink(values[line].text, values[line].length, values[line].length, key + 2 * WORDS * 16, words)
            halves[2 * line], halves[2 * line + 1] = words[0], words[1] + (<uint64_t>values[line].length << 48)
        else:
            digest(values[line], key, halves + 2 * line)


cdef inline void digest(Value value, const uint8_t* key, uint64_t* halves) noexcept nogil:
    if value.length <= SHORT:
        multilinear(value.text, value.length, value.length, key, halves)
    else:
        digest_long(value, key, halves)


cdef inline uint128_t factor(const uint8_t* key, size_t word, size_t half) noexcept nogil:
    cdef uint128_t number = 0
    memcpy(&number, key + 32 * word + 16 * half, 16)
    return number


cdef void digest_long(Value value, const uint8_t* key, uint64_t* halves) noexcept nogil:
    cdef uint64_t words[6]
    cdef size_t done = 0
    words[0] = words[1] = 0
    while done < value.length:
        shrink(value.text + done, min(value.length - done, <size_t>BLOCK), min(value.length - done, <size_t>BLOCK), key + 2 * WORDS * 16, words + 2)
        multilinear(<uint8_t*>words, sizeof(words), value.length, key, halves)
        words[0], words[1], done = halves[0], halves[1], done + BLOCK


cdef inline void multilinear(
    const uint8_t* text, size_t size, uint64_t length, const uint8_t* key, uint64_t* halves
) noexcept nogil:
    cdef uint128_t first = factor(key, 0, 0) + factor(key, 1, 0) * length
    cdef uint128_t second = factor(key, 0, 1) + factor(key, 1, 1) * length
    cdef uint64_t word
    cdef size_t i
    for i in range(SHORT // 8):  # a fixed bound, so that the loop is unrolled
        if 8 * i >= size:
            break
        word = load64(text + 8 * i)
        if size - 8 * i < 8:
            word <<= 64 - 8 * (size - 8 * i)
        first += factor(key, 2 + i, 0) * word
        second += factor(key, 2 + i, 1) * word
    halves[0], halves[1] = <uint64_t>(first >> 64), <uint64_t>(second >> 64)


cdef inline void shrink(const uint8_t* text, size_t size, size_t span, const uint8_t* key, uint64_t* words) noexcept nogil:
    """The last 16 bytes are taken from the value's end, so they may overlap the ones before."""
    cdef uint128_t first = 0, second = 0
    cdef const uint8_t* last = text + size - 16
    cdef const uint8_t* at
    cdef size_t _, done = 0
    while done < span:
        for _ in range(4):  # in long strides, as each value's last one is mispredicted
            at = min(text + done, last)
            first += <uint128_t>(load64(at) + load64(key + 2 * done)) * (load64(at + 8) + load64(key + 2 * done + 8))
            second += <uint128_t>(load64(at) + load64(key + 2 * done + 16)) * (load64(at + 8) + load64(key + 2 * done + 24))
            done += 16
    words[0], words[1], words[2], words[3] = <uint64_t>first, <uint64_t>(first >> 64), <uint64_t>second, <uint64_t>(second >> 64)
