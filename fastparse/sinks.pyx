"""A sink takes the lines of a batch that a query counted."""
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t

from fastparse.aggregates cimport Aggregate, States
from fastparse.base cimport BATCH, Borrowed, Buffer, Number, Value, append
from fastparse.formats cimport Printer
from fastparse.lines cimport Lines
from fastparse.table cimport HashTable, same


cdef class Sink:
    cdef int take(self, const uint32_t* chosen, size_t count) except -1 nogil:
        raise NotImplementedError


cdef class Printing(Sink):
    """Each line's `key` is a row of the result."""

    cdef Printer printer

    def __init__(self, Printer printer not None, Column key not None):
        if printer.width:
            raise ValueError("a line has no figures to print")
        self.printer, self.key = printer, key

    cdef int take(self, const uint32_t* chosen, size_t count) except -1 nogil:
        cdef size_t i
        for i in range(count):
            self.printer.row(self.key.values[chosen[i]], NULL)
        return 0


cdef class Listing(Sink):
    """Notes where each line is, for a mapper in Python. `lines` must be the scanner's before it scans."""

    cdef public Lines lines
    cdef Buffer spans

    def __init__(self):
        self.spans = Buffer()

    cdef int take(self, const uint32_t* chosen, size_t count) except -1 nogil:
        cdef int64_t span[2]
        cdef size_t i
        for i in range(count):
            span[0] = self.lines.window_offset + self.lines.lines[chosen[i]].start
            span[1] = self.lines.window_offset + self.lines.lines[chosen[i]].end
            append(self.spans, span, sizeof(span))
        return 0

    def drain(self, chunk, int64_t offset):
        """The offset and text of each line taken from the chunk that was just scanned."""
        cdef Borrowed held = Borrowed(chunk)
        cdef const int64_t* spans = <int64_t*>self.spans.data
        cdef size_t i, count = self.spans.size // 8
        cdef list found = []
        self.spans.size = 0
        for i in range(0, count, 2):
            if not offset <= spans[i] <= spans[i + 1] <= offset + held.view.len:
                raise ValueError("the line is not in this chunk")
            text = PyUnicode_DecodeUTF8(<char*>held.view.buf + (spans[i] - offset), spans[i + 1] - spans[i], "surrogateescape")
            found.append((spans[i], text))
        return found


cdef class Grouping(Sink):
    """Each line's `number` goes to the aggregate at `place` in the table's states, under the line's `key`."""

    cdef HashTable table
    cdef Aggregate aggregate
    cdef Column number
    cdef Buffer states
    cdef States part

    def __init__(self, HashTable table not None, size_t place, Column key not None, Column number=None):
        self.table, self.key, self.number = table, key, number or key
        self.aggregate, self.part = table.states.aggregates.owned[place], table.states.part(place)
        self.states = self.part.new_batch()

    cdef int take(self, const uint32_t* chosen, size_t count) except -1 nogil:
        cdef Value keys[BATCH]
        cdef Number* states = <Number*>self.states.data
        cdef size_t i
        for i in range(count):
            keys[i] = self.key.values[chosen[i]]
        self.aggregate.start(states, self.number.numbers, chosen, count)
        if count and all_same(keys, count):  # as with days, in a log in order of time
            self.aggregate.merge_all(states, count)
            count = 1
        return self.table.add(keys, self.part, states, count)


cdef inline bint all_same(const Value* keys, size_t count) noexcept nogil:
    cdef size_t i
    for i in range(1, count):
        if not same(keys[i], keys[0]):
            return False
    return True
