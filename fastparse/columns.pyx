"""Columns give one value for each line of a batch, from a field or from the columns they are made of."""
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from fastparse cimport text
from fastparse.aggregates cimport Aggregate, States
from fastparse.base cimport MISSING, PRESENT, Number, Objects, copy_padded, first_of, load64, room, scratch
from fastparse.table cimport HashTable, same


cdef class Column:
    def __cinit__(self):
        self.spare = Buffer()

    def __init__(self, Column source not None):
        self.source = source

    def attach(self, Lines lines):
        """Before the first batch."""

    cdef int fill(self, Lines lines) except -1 nogil:
        raise NotImplementedError

    cdef int object_to(self, size_t line) except -1 nogil:
        """Called on a line that would count but for its INVALID value."""
        return 0

    cdef void keep(self, const uint32_t* staying, size_t count) noexcept nogil:
        """The other lines have been taken out of the batch."""
        cdef size_t i
        for i in range(count):
            self.values[i], self.numbers[i] = self.values[staying[i]], self.numbers[staying[i]]


cdef class Field(Column):
    """`key` is its number, or the names that the lines may have it under."""

    cdef object key
    cdef uint32_t number

    def __init__(self, key):
        self.key = key

    def attach(self, Lines lines):
        self.number = lines.want(self.key)

    cdef int fill(self, Lines lines) except -1 nogil:
        lines.field(self.number, self.values)
        if lines.is_ascii:
            text.mark_missing(self.values, lines.count, lines.quoting)
        elif text.make_printable(self.values, lines.count, lines.quoting, scratch(self.spare, 3 * lines.bytes)):
            lines.met_other_bytes = True
        return 0


cdef class Presence(Field):
    """A field of which only the state is wanted. Its text is not made printable."""

    cdef int fill(self, Lines lines) except -1 nogil:
        lines.field(self.number, self.values)
        text.mark_missing(self.values, lines.count, lines.quoting)
        return 0


cdef class Constant(Column):
    def __init__(self, bytes value not None, bint is_missing=False):
        cdef uint8_t* copy = scratch(self.spare, len(value))
        memcpy(copy, <char*>value, len(value))
        for i in range(BATCH):
            self.values[i] = Value(copy, len(value), MISSING if is_missing else PRESENT)

    cdef int fill(self, Lines lines) except -1 nogil:
        return 0


def value_of(bytes given not None, *makers):
    """What a chain of columns prints for a field that holds this."""
    cdef Lines line = Lines(b"\t")
    cdef Column column = Constant(given)
    cdef Buffer printable = Buffer()
    line.count = 1
    text.make_printable(column.values, 1, line.quoting, scratch(printable, 3 * len(given)))
    for make in makers:
        column = make(column)
        column.fill(line)
    return column.values[0].text[: column.values[0].length]


cdef class WhereMissing(Column):
    """`source`, but `mark` on the lines where `other` is missing."""

    cdef Column other, mark

    def __init__(self, Column source not None, Column other not None, bytes mark):
        self.source, self.other, self.mark = source, other, Constant(mark)

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        for i in range(lines.count):
            self.values[i] = self.mark.values[0] if self.other.values[i].state else self.source.values[i]
        return 0


cdef class Unless(Column):
    """`source`, but missing on the lines where `other` starts with `opening`."""

    cdef Column other, opening

    def __init__(self, Column source not None, Column other not None, bytes opening):
        self.source, self.other, self.opening = source, other, Constant(opening)

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Value other, opening = self.opening.values[0]
        for i in range(lines.count):
            other = self.other.values[i]
            other.length = min(other.length, opening.length)
            self.values[i] = text.NOTHING if same(other, opening) else self.source.values[i]
        return 0


cdef class Either(Column):
    """`source`, or `other` where that is missing."""

    cdef Column other

    def __init__(self, Column source not None, Column other not None):
        self.source, self.other = source, other

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        for i in range(lines.count):
            self.values[i] = self.other.values[i] if self.source.values[i].state == MISSING else self.source.values[i]
        return 0


cdef class Sought(Column):
    """`source`, noting whether it ever has a value."""

    cdef readonly bint is_found

    def __init__(self, Column source not None, bint is_found):
        self.source, self.is_found = source, is_found

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        memcpy(self.values, self.source.values, lines.count * sizeof(Value))
        for i in range(0 if self.is_found else lines.count):
            self.is_found |= self.values[i].state != MISSING
        return 0


cdef class Renamed(Column):
    """`source`, with each old value in the pairs `names` replaced by the new."""

    cdef HashTable places  # a value's name's offset in `spare`, and its length

    def __init__(self, Column source not None, names):
        cdef bytes old, new
        cdef Number place[2]
        cdef Value key
        self.source, self.places = source, HashTable(States(Aggregate(), Aggregate()))  # never merged
        for old, new in names:
            key, place[0], place[1] = Value(old, len(old), PRESENT), self.spare.size, len(new)
            memcpy(room(self.spare, len(new)), <char*>new, len(new))
            self.spare.size += len(new)
            self.places.add(&key, self.places.states, place, 1)

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const uint8_t* place
        for i in range(lines.count):
            self.values[i] = self.source.values[i]
            place = self.places.get(self.values[i])
            if place:
                self.values[i].text, self.values[i].length = self.spare.data + load64(place), load64(place + 8)
        return 0


cdef class Joined(Column):
    """Several values with `between` them; missing only where all are."""

    cdef Objects parts
    cdef Column between

    def __init__(self, bytes between not None, Column first not None, *others):
        self.between, self.parts = Constant(between), Objects((first, *others), Column)

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, part, size = 0
        cdef const Value* value
        cdef uint8_t* start
        cdef bint missing
        cdef Value between = self.between.values[0]
        for part in range(self.parts.count):
            for i in range(lines.count):
                size += (<Column>self.parts.items[part]).values[i].length + between.length
        cdef uint8_t* to = scratch(self.spare, size)
        for i in range(lines.count):
            start, missing = to, True
            for part in range(self.parts.count):
                value = &(<Column>self.parts.items[part]).values[i]
                missing &= value.state == MISSING
                to = copy_padded(copy_padded(to, value.text, value.length), between.text, between.length)
            self.values[i] = Value(start, to - start - between.length, MISSING if missing else PRESENT)
        return 0


cdef class Word(Column):
    """One of a value's space-separated words, such as the URL in `GET /cart HTTP/1.1`."""

    cdef size_t number

    def __init__(self, Column source not None, number):
        self.source, self.number = source, number

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, _
        cdef const uint8_t* start
        cdef const uint8_t* stop
        cdef const uint8_t* end
        for i in range(lines.count):
            start = self.source.values[i].text
            end = start + self.source.values[i].length
            stop = first_of(start, end, b" ", b" ", b" ")
            for _ in range(self.number):
                start = stop + (stop < end)
                stop = first_of(start, end, b" ", b" ", b" ")
            self.values[i] = Value(start, stop - start, self.source.values[i].state) if stop > start else text.NOTHING
        return 0
