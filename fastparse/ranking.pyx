"""The largest groups, overall or within each value of some columns.

A record's key is put behind those columns and its rank, so that the usual sort and merge do the ranking.
"""
cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from fastparse.aggregates cimport Aggregate, States
from fastparse.base cimport PRESENT, Buffer, Number, Value, append, room, scratch, store64, swap_bytes, uint128_t
from fastparse.figures cimport NO_FIGURE, figure_of, total_width
from fastparse.table cimport HashTable, key_of, record_end, record_size, same, states_of

cdef enum:
    RANK = 16
    MOST_BARS = 8192  # with more sets than that, few groups would fall below theirs


@cython.final
cdef class Ranking:
    """Of records with figures of these `kinds`, by the first. `per` numbers some of their keys' texts."""

    cdef size_t size, width, taken
    cdef uint8_t kind
    cdef Buffer per, output, last
    cdef HashTable bars  # for each set of groups that is full, its last rank

    def __init__(self, size_t size, bytes kinds not None, per=()):
        self.size, self.kind, self.width = size, kinds[0], total_width(kinds)
        self.per, self.output, self.last = Buffer(), Buffer(), Buffer()
        self.bars = HashTable(States(Aggregate(), Aggregate()))  # never merged
        cdef size_t number
        for number in per:
            append(self.per, &number, sizeof(size_t))

    def candidates(self, bytes block not None):
        """Those records that may be among the largest, keyed for sorting."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* record
        cdef const uint8_t* bar
        cdef uint8_t* start
        cdef uint8_t* to
        cdef uint128_t rank
        cdef uint32_t length
        cdef size_t i, count = self.per.size // sizeof(size_t)
        with nogil:
            while at < end:
                record, at = at, record_end(at, end, self.width)
                start = to = room(self.output, (count + 1) * (at - record) + RANK) + 4
                for i in range(count):
                    to = put_text(to, key_of(record), (<size_t*>self.per.data)[i])
                rank = ~<uint128_t>(figure_of(self.kind, states_of(record)) ^ NO_FIGURE)
                store64(to, swap_bytes(rank >> 64))
                store64(to + 8, swap_bytes(rank))
                bar = self.bars.get(Value(start, to - start, PRESENT))
                if bar == NULL or memcmp(to, bar, RANK) <= 0:
                    length = to - start + RANK + key_of(record).length
                    memcpy(start - 4, &length, 4)
                    memcpy(to + RANK, record + 4, at - record - 4)
                    self.output.size += record_size(start - 4, self.width)
        return self.output.take()

    def restart(self):
        """Before the first block of a sorted run of candidates."""
        self.taken = 0
        self.bars.clear()

    def best(self, bytes block not None, bint is_final):
        """Those of the run's next block that are among the largest. Final ones have their own keys again."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* record
        cdef Value within
        cdef uint32_t length
        with nogil:
            while at < end:
                record, at = at, record_end(at, end, self.width)
                within = key_of(record)
                within.length = self.before_the_rank(within)
                if not (self.taken and same(within, Value(self.last.data, self.last.size, PRESENT))):
                    memcpy(scratch(self.last, within.length), within.text, within.length)
                    self.last.size, self.taken = within.length, 0
                self.taken += 1
                if self.taken > self.size:
                    continue
                if is_final:
                    length = key_of(record).length - within.length - RANK
                    append(self.output, &length, 4)
                    append(self.output, within.text + within.length + RANK, length + 8 * self.width)
                    continue
                append(self.output, record, at - record)
                if self.taken == self.size and self.bars.count < MOST_BARS:
                    self.bars.add(&within, self.bars.states, <Number*>(within.text + within.length), 1)
        return self.output.take()

    cdef Py_ssize_t before_the_rank(self, Value key) except -1 nogil:
        cdef const uint8_t* at = key.text
        cdef const uint8_t* end = at + key.length
        cdef size_t _
        for _ in range(self.per.size // sizeof(size_t)):
            at = text_end(at, end) + 1
            if at > end:
                break
        if end - at < RANK:
            raise ValueError("a record has no rank")
        return at - key.text


cdef inline const uint8_t* text_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return <const uint8_t*>memchr(at, b"\t", end - at) or end


cdef inline uint8_t* put_text(uint8_t* to, Value key, size_t number) noexcept nogil:
    """One of a key's texts, and a tab."""
    cdef const uint8_t* at = key.text
    cdef const uint8_t* end = at + key.length
    cdef size_t _
    for _ in range(number):
        at = min(text_end(at, end) + 1, end)
    cdef size_t length = text_end(at, end) - at
    memcpy(to, at, length)
    to[length] = b"\t"
    return to + length + 1
