"""128-bit keyed digests, which stand in for visitors when counting distinct ones.

Each half is a multilinear hash: the top 64 bits of k0 + k1*m1 + k2*m2 + ... modulo 2**128, with random
128-bit k. That family is strongly universal (Dietzfelbinger, 1996), so two different values of up to
BLOCK bytes have the same digest with a probability of exactly 2**-128, whatever they are.
"""
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from fastparse.base cimport BATCH, PADDING, Value, load64, uint128_t
from fastparse.columns cimport Column
from fastparse.lines cimport Lines

cdef enum:
    BLOCK = 128
    WORDS = 4 + BLOCK // 8  # a constant, the length, the digest so far, and the block

KEY_BYTES = 2 * WORDS * 16


cdef class Digest(Column):
    cdef uint8_t key[2 * WORDS * 16]
    cdef uint64_t digests[2 * BATCH + PADDING]

    def __init__(self, Column source not None, bytes key not None):
        if len(key) != KEY_BYTES:
            raise ValueError(f"the key must have {KEY_BYTES} bytes")
        self.source = source
        memcpy(self.key, <char*>key, len(key))

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        for i in range(lines.count):
            digest(self.source.values[i], self.key, &self.digests[2 * i])
            self.values[i] = Value(<uint8_t*>&self.digests[2 * i], 16, self.source.values[i].state)
        return 0


cdef inline uint128_t factor(const uint8_t* key, size_t word, size_t half) noexcept nogil:
    cdef uint128_t number = 0
    memcpy(&number, key + 32 * word + 16 * half, 16)
    return number


cdef inline void digest(Value value, const uint8_t* key, uint64_t* halves) noexcept nogil:
    cdef uint128_t first, second
    cdef uint64_t word, length = value.length
    cdef size_t done = 0, i
    while True:
        first = factor(key, 0, 0) + factor(key, 1, 0) * length
        second = factor(key, 0, 1) + factor(key, 1, 1) * length
        if done:
            first += factor(key, 2, 0) * halves[0] + factor(key, 3, 0) * halves[1]
            second += factor(key, 2, 1) * halves[0] + factor(key, 3, 1) * halves[1]
        i = 4
        while done < length and i < WORDS:
            word = load64(value.text + done)
            if length - done < 8:
                word <<= 64 - 8 * (length - done)
            first += factor(key, i, 0) * word
            second += factor(key, i, 1) * word
            done, i = done + 8, i + 1
        halves[0], halves[1] = <uint64_t>(first >> 64), <uint64_t>(second >> 64)
        if done >= length:
            return
