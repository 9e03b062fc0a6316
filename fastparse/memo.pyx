"""A bounded cache of one number for each different value, for what is too slow to work out on every line.

Values are known by their 128-bit fingerprints, so a look-up touches memory in one place however long they are.
"""
cimport cython
from libc.string cimport memset

from fastparse.digests import KEY_BYTES

from fastparse.base cimport append, prefetch, scratch
from fastparse.digests cimport fingerprints

cdef enum:
    FIRST_SIZE = 4 * BATCH
    AHEAD = 16  # lines, by which entries are prefetched


@cython.final
cdef class Memo:
    def __init__(self, bytes key not None, size_t most_bytes):
        if len(key) != KEY_BYTES:
            raise ValueError(f"the key must have {KEY_BYTES} bytes")
        self.key, self.most_bytes = Buffer(), most_bytes
        append(self.key, <char*>key, len(key))
        self._resize(FIRST_SIZE, False)

    cdef bint make_room(self, size_t beside) except -1 nogil:
        """For a batch. If it is full, with what its owner keeps `beside` it, it forgets all and returns true."""
        cdef size_t size = self.mask + 1
        cdef bint is_crowded = 2 * (self.count + BATCH) > size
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
                    find(entries, size - 1, &old[i].first)[0] = old[i]
        self.memory, self.entries, self.mask, self.count = memory, entries, size - 1, self.count * keeps
        return 0

    cdef size_t recall(self, const Value* values, uint32_t* lines, size_t count, int64_t* answers) noexcept nogil:
        """Fill in the answers that are known for some `lines`. The others are left in it; returns how many."""
        cdef size_t i, unknown = 0
        fingerprints(values, lines, count, self.key.data, self.prints)
        for i in range(min(count, <size_t>AHEAD)):
            prefetch(self.entries + (self.prints[2 * lines[i] + 1] & self.mask))
        for i in range(count):
            prefetch(self.entries + (self.prints[2 * lines[min(i + AHEAD, count - 1)] + 1] & self.mask))
            lines[unknown] = lines[i]
            unknown += not self.recall_one(lines[i], answers)
        return unknown

    cdef inline bint recall_one(self, size_t line, int64_t* answers) noexcept nogil:
        cdef const Entry* entry = find(self.entries, self.mask, self.prints + 2 * line)
        answers[line] = entry.answer
        return entry.first != 0

    cdef void learn(self, size_t line, int64_t answer) noexcept nogil:
        cdef Entry* entry = find(self.entries, self.mask, self.prints + 2 * line)
        self.count += entry.first == 0
        entry[0] = Entry(self.prints[2 * line] | 1, self.prints[2 * line + 1], answer)


cdef inline Entry* find(Entry* entries, size_t mask, const uint64_t* halves) noexcept nogil:
    """Its entry, or the free one where it belongs."""
    cdef uint64_t first = halves[0] | 1, second = halves[1]
    cdef size_t at = second & mask
    while (entries[at].first != 0) & ((entries[at].first != first) | (entries[at].second != second)):
        at = (at + 1) & mask
    return entries + at
