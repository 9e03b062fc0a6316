"""A bounded cache of one number for each different value, for what is too slow to work out on every line.

Values are known by their 128-bit fingerprints, so a look-up touches memory in one place however long they are.
"""
cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memset

from fastparse.base cimport load64, prefetch, scratch

cdef enum:
    FIRST_SIZE = 4 * BATCH


@cython.final
cdef class Memo:
    def __init__(self, Column digests not None, size_t most_bytes):
        self.digests, self.most_bytes = digests, most_bytes
        self._resize(FIRST_SIZE, False)

    cdef bint make_room(self, size_t beside) except -1 nogil:
        """For a batch. If it is full, with what its owner keeps `beside` it, it forgets all and returns true."""
        cdef size_t size = self.mask + 1
        cdef bint is_crowded = 4 * (self.count + BATCH) > 3 * size
        cdef bint is_full = beside > self.most_bytes // 2 or (is_crowded and 3 * size * sizeof(Entry) > self.most_bytes)
        if is_crowded or is_full:
            with gil:
                self._resize(size if is_full else 2 * size, not is_full)
        return is_full

    cdef int _resize(self, size_t size, bint keeps) except -1:
        cdef Buffer memory = Buffer() if keeps or self.memory is None else self.memory
        cdef Entry* entries
        cdef Entry* old = self.entries
        cdef size_t i
        with nogil:
            entries = <Entry*>memset(scratch(memory, size * sizeof(Entry)), 0, size * sizeof(Entry))
            for i in range(self.mask + 1 if keeps else 0):
                if old[i].first:
                    find(entries, size - 1, <const uint8_t*>(old + i))[0] = old[i]
        self.memory, self.entries, self.mask, self.count = memory, entries, size - 1, self.count * keeps
        return 0

    cdef size_t recall(self, size_t count, int64_t* answers) noexcept nogil:
        """Fill in the answers that are known. Returns how many lines are `new`."""
        cdef size_t i, unknown = 0
        for i in range(count):
            prefetch(self.entries + (load64(self.digests.values[i].text + 8) & self.mask))
            prefetch(self.entries + (load64(self.digests.values[i].text + 8) & self.mask) + 2)
        for i in range(count):
            self.new[unknown] = i
            unknown += not self.recall_one(i, answers)
        return unknown

    cdef inline bint recall_one(self, size_t line, int64_t* answers) noexcept nogil:
        cdef const Entry* entry = find(self.entries, self.mask, self.digests.values[line].text)
        answers[line] = entry.answer
        return entry.first != 0

    cdef void learn(self, size_t line, int64_t answer) noexcept nogil:
        cdef const uint8_t* digest = self.digests.values[line].text
        cdef Entry* entry = find(self.entries, self.mask, digest)
        self.count += entry.first == 0
        entry[0] = Entry(load64(digest) | 1, load64(digest + 8), answer)


cdef inline Entry* find(Entry* entries, size_t mask, const uint8_t* digest) noexcept nogil:
    """Its entry, or the free one where it belongs."""
    cdef uint64_t first = load64(digest) | 1, second = load64(digest + 8)
    cdef size_t at = second & mask
    while (entries[at].first != 0) & ((entries[at].first != first) | (entries[at].second != second)):
        at = (at + 1) & mask
    return entries + at
