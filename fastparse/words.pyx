"""Finds which of many words a user agent holds. It needs no GIL, so most agents never reach Python.

Words are sought in a plain form of the agent's start: in lower case, with a space for all but letters and digits,
and between margins.
"""
cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memset

from fastparse.aggregates cimport Aggregate, States
from fastparse.base cimport PRESENT, Number, is_digit, is_letter, load32, load64, lower, scratch

cdef extern from * nogil:
    int __builtin_ctzll(uint64_t)

cpdef enum:
    MAX_LENGTH = 512
    MARGIN_LENGTH = 4
    LONGEST_WORD = 63

cdef enum:
    START = 4  # bytes

cdef uint8_t plain[256]
for code in range(256):
    plain[code] = lower(code) if is_letter(code) or is_digit(code) else 32

PLAIN = plain[:256]


@cython.final
cdef class Words:
    def __init__(self, list words not None):
        """They must differ, and be in the plain form."""
        cdef bytes word, start
        cdef Value key
        cdef Number number = 0
        cdef size_t bits = max(4, len(words).bit_length() + 3)
        self.numbers, self.lengths, self.shift = HashTable(States(Aggregate())), Buffer(), 32 - bits
        memset(scratch(self.lengths, 8 << bits), 0, 8 << bits)
        for word in words:
            key = Value(word, len(word), PRESENT)
            if not 0 < key.length <= LONGEST_WORD:
                raise ValueError(f"{word!r} is empty or too long")
            if key.length < START - 1:
                self.short_lengths |= 1ULL << key.length
            else:
                for start in [word] if key.length >= START else [word + bytes([byte]) for byte in set(PLAIN)]:
                    lengths_at(self, start)[0] |= 1ULL << key.length
            self.numbers.add(&key, self.numbers.states, &number, 1)
            number += 1

    def found_in(self, str agent not None):
        """Their numbers, some perhaps twice."""
        cdef bytes text = agent[:MAX_LENGTH].encode("ascii", "replace")
        cdef list found = []
        self._search(Value(text, len(text), PRESENT), <void*>found)
        return found

    cdef bint may_be_in(self, Value text) except -1 nogil:
        """For a field as it was logged, which prints otherwise unless it is plain ASCII, and may be cut elsewhere."""
        cdef size_t i
        cdef uint8_t is_unusual = text.length > MAX_LENGTH
        for i in range(text.length):
            is_unusual |= <signed char>text.text[i] < 32
        return is_unusual or self._search(text, NULL)

    cdef bint _search(self, Value text, void* found) except -1 nogil:
        """With no list for those `found`, it stops at the first."""
        cdef uint8_t form[MAX_LENGTH + 2 * MARGIN_LENGTH + START]
        cdef size_t i, length, size = min(text.length, <uint32_t>MAX_LENGTH)
        cdef uint64_t lengths
        cdef const uint8_t* number
        memset(form, b" ", MARGIN_LENGTH)
        for i in range(size):
            form[MARGIN_LENGTH + i] = plain[text.text[i]]
        memset(form + MARGIN_LENGTH + size, b" ", MARGIN_LENGTH + START)
        size += 2 * MARGIN_LENGTH
        for i in range(size):
            lengths = lengths_at(self, form + i)[0] | self.short_lengths
            while lengths:
                length, lengths = __builtin_ctzll(lengths), lengths & (lengths - 1)
                number = self.numbers.get(Value(&form[i], length, PRESENT)) if i + length <= size else NULL
                if number and found == NULL:
                    return True
                if number:
                    with gil:
                        (<list>found).append(load64(number))
        return False


cdef inline uint64_t* lengths_at(Words words, const uint8_t* start) noexcept nogil:
    return <uint64_t*>words.lengths.data + (<uint32_t>(load32(start) * 0x9E3779B1U) >> words.shift)
