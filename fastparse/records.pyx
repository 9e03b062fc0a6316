"""Sorts, merges and reads blocks of records, whose form fastparse/table.pxd gives."""
cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from fastparse.aggregates cimport States, merge_states
from fastparse.base cimport NO_VALUE, Buffer, Number, Value, append, load64, prefetch, room, scratch, swap_bytes
from fastparse.figures cimport as_object, total_width, width_of
from fastparse.table cimport key_of, mix, record_end, record_size, states_of

cdef struct Entry:
    uint64_t word  # seven bytes of the key, then how many are left, up to eight
    const uint8_t* record

cdef struct Run:
    const uint8_t* at
    const uint8_t* end
    size_t number


def sort_block(bytes block not None, size_t width):
    """The same records, in bytewise order of key."""
    cdef Buffer entry_memory = Buffer(), output = Buffer()
    cdef const uint8_t* at = block
    cdef size_t i, size = len(block), count = 0
    cdef const uint8_t* end = at + size
    cdef Entry* entries
    with nogil:
        while at < end:
            (<Entry*>room(entry_memory, sizeof(Entry))).record = at
            entry_memory.size += sizeof(Entry)
            at, count = record_end(at, end, width), count + 1
        entries = <Entry*>entry_memory.data
        load_words(entries, count, 0)
        sort_entries(entries, count, 0)
        room(output, size)
        for i in range(count):
            prefetch(entries[min(i + 8, count - 1)].record)
            append(output, entries[i].record, record_size(entries[i].record, width))
    return output.take()


cdef void load_words(Entry* entries, size_t count, size_t depth) noexcept nogil:
    cdef size_t i
    cdef Value key
    cdef uint64_t word
    for i in range(count):
        key, word = key_of(entries[i].record), 0
        if key.length - depth >= 8:
            entries[i].word = swap_bytes(load64(key.text + depth)) >> 8 << 8 | 8
        else:
            memcpy(&word, key.text + depth, key.length - depth)
            entries[i].word = swap_bytes(word) | (key.length - depth)


cdef inline size_t partition(Entry* entries, size_t count, uint64_t limit) noexcept nogil:
    """Move the entries below `limit` to the front, with no branch to mispredict, and return their number."""
    cdef size_t i, below = 0
    cdef Entry entry
    for i in range(count):
        entry = entries[i]
        entries[i], entries[below] = entries[below], entry
        below += entry.word < limit
    return below


cdef void sort_entries(Entry* entries, size_t count, size_t depth) noexcept nogil:
    """Three-way quicksort on a word at a time, so that URLs' long common prefixes are compared once."""
    cdef uint64_t pivot
    cdef size_t less, equal
    while count > 1:
        pivot = entries[mix(<size_t>entries + count, 0x9E3779B97F4A7C15ULL) % count].word
        less = partition(entries, count, pivot)
        equal = partition(entries + less, count - less, pivot + 1)
        sort_entries(entries, less, depth)
        sort_entries(entries + less + equal, count - less - equal, depth)
        if pivot & 0xFF < 8 or equal == 1:
            return
        entries, count, depth = entries + less, equal, depth + 7
        load_words(entries, count, depth)


cdef inline int compare(const uint8_t* first, const uint8_t* second) noexcept nogil:
    cdef Value a = key_of(first), b = key_of(second)
    return memcmp(a.text, b.text, min(a.length, b.length)) or (a.length > b.length) - (a.length < b.length)


@cython.final
cdef class Merge:
    """Iterates over the blocks of one sorted run made from many, merging the states of equal keys."""

    cdef list runs, blocks
    cdef Buffer heap_memory, output
    cdef States states
    cdef Run* heap
    cdef size_t count, width, block_bytes

    def __init__(self, runs, States states not None, size_t block_bytes):
        self.runs = [iter(run) for run in runs]
        self.blocks = [None] * len(self.runs)
        self.states, self.width, self.block_bytes = states, states.width, block_bytes
        self.heap_memory, self.output = Buffer(), Buffer()
        self.heap = <Run*>scratch(self.heap_memory, len(self.runs) * sizeof(Run))
        cdef size_t number
        for number in range(<size_t>len(self.runs)):
            self.heap[self.count].number = number
            self.count += self.refill(&self.heap[self.count])
        for number in reversed(range(self.count)):
            self.sift_down(number)

    cdef int refill(self, Run* run) except -1:
        cdef bytes block = next(filter(None, self.runs[run.number]), b"")
        self.blocks[run.number] = block
        run.at = block
        run.end = run.at + len(block)
        return len(block) > 0 and record_end(run.at, run.end, self.width) != NULL

    cdef void sift_down(self, size_t at) noexcept nogil:
        cdef Run run = self.heap[at]
        cdef size_t top = at, child = 2 * at + 1
        while child < self.count:  # to a leaf and back up takes half the comparisons
            child += child + 1 < self.count and compare(self.heap[child + 1].at, self.heap[child].at) < 0
            self.heap[at], at, child = self.heap[child], child, 2 * child + 1
        while at > top and compare(run.at, self.heap[(at - 1) // 2].at) < 0:
            self.heap[at], at = self.heap[(at - 1) // 2], (at - 1) // 2
        self.heap[at] = run

    def __iter__(self):
        return self

    def __next__(self):
        cdef Run* least = self.heap
        cdef size_t size, last = 0
        if self.count == 0:
            raise StopIteration
        with nogil:
            while self.count:
                size = record_size(least.at, self.width)
                if self.output.size and compare(self.output.data + last, least.at) == 0:
                    merge_states(self.states, states_of(self.output.data + last), states_of(least.at))
                elif self.output.size and self.output.size >= self.block_bytes:
                    break
                else:
                    last = self.output.size
                    append(self.output, least.at, size)
                least.at += size
                if least.at < least.end:
                    record_end(least.at, least.end, self.width)
                    prefetch(least.at + 192)
                else:
                    with gil:
                        if not self.refill(least):
                            self.count -= 1
                            least[0] = self.heap[self.count]
                self.sift_down(0)
        return self.output.take()


def record_of(bytes key not None, numbers=()):
    """None stands for the numbers of a state that is empty."""
    cdef Buffer output = Buffer()
    cdef uint32_t length = len(key)
    cdef int64_t number
    append(output, &length, 4)
    append(output, <char*>key, length)
    for each in numbers:
        number = NO_VALUE if each is None else each
        append(output, &number, 8)
    return output.take()


def block_of(bytes lines not None):
    """A record with no states for each line, which is its key."""
    cdef Buffer output = Buffer()
    cdef const uint8_t* at = lines
    cdef const uint8_t* end = at + len(lines)
    cdef uint32_t length
    while at < end:
        length = (<const uint8_t*>memchr(at, b"\n", end - at) or end) - at
        append(output, &length, 4)
        append(output, at, length)
        at += length + 1
    return output.take()


def rows_of(bytes block not None, size_t keys, kinds):
    """For each record, the `keys` texts of its key and then its figures, with None for a missing one."""
    cdef bytes each_kind = bytes(kinds)
    cdef size_t width = total_width(each_kind)
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef const uint8_t* record
    cdef const Number* state
    cdef uint8_t kind
    cdef list row, rows = []
    while at < end:
        record, at = at, record_end(at, end, width)
        row = record[4 : record_size(record, 0)].decode("utf-8", "surrogateescape").split("\t", keys - 1) if keys else []
        state = states_of(record)
        for kind in each_kind:
            row.append(as_object(kind, state))
            state += width_of(kind)
        rows.append(tuple(row))
    return rows


def keys_of(bytes block not None):
    """Of records with no states."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef const uint8_t* record
    cdef list keys = []
    while at < end:
        record, at = at, record_end(at, end, 0)
        keys.append(record[4 : at - record])
    return keys
