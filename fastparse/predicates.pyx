"""What conditions ask of a value. Each is worked out once for a batch, however many queries use it."""
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fastparse.columns import Constant

from fastparse.address cimport Address
from fastparse.aggregates cimport States
from fastparse.base cimport PRESENT, Buffer, Value, append, room, uint128_t
from fastparse.columns cimport Column
from fastparse.conditions cimport Predicate
from fastparse.figures cimport Wide
from fastparse.lines cimport Lines
from fastparse.search cimport fp_first_likeness
from fastparse.table cimport HashTable, key_of, same

cdef struct Span:
    Wide least, greatest


cdef Wide as_wide(number) except? -1:
    cdef Wide wide = 0
    cdef bytes spelled = number.to_bytes(sizeof(Wide), "little", signed=True)
    memcpy(&wide, <char*>spelled, sizeof(Wide))
    return wide


cdef class During(Predicate):
    """The time is from `least` to `greatest`, in seconds."""

    cdef int64_t least, greatest

    def __init__(self, Column source not None, least, greatest):
        self.source, self.least, self.greatest = source, least, greatest

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const int64_t* times = self.source.numbers
        for i in range(lines.count):
            self.holds[i] = (self.source.values[i].state == PRESENT) & (self.least <= times[i]) & (times[i] <= self.greatest)
        return 0


cdef class Between(Predicate):
    """The decimal is from `least` to `greatest`, in units of its last place."""

    cdef Span span

    def __init__(self, Column source not None, least, greatest):
        self.source, self.span = source, Span(as_wide(least), as_wide(greatest))

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const Wide* numbers = <const Wide*>self.source.numbers
        for i in range(lines.count):
            self.holds[i] = self.source.values[i].state == PRESENT and self.span.least <= numbers[i] <= self.span.greatest
        return 0


cdef class OneOf(Predicate):
    """The value prints as one of `choices`."""

    cdef HashTable choices

    def __init__(self, Column source not None, choices):
        cdef Value key
        cdef bytes choice
        self.source, self.choices = source, HashTable(States())
        for choice in choices:
            key = Value(choice, len(choice), PRESENT)
            self.choices.add(&key, self.choices.states, NULL, 1)

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const Value* values = self.source.values
        if self.choices.count == 1:
            for i in range(lines.count):
                self.holds[i] = same(values[i], key_of(self.choices.records.data))
        else:
            for i in range(lines.count):
                self.holds[i] = self.choices.get(values[i]) != NULL
        return 0


cdef class Wildcard(Predicate):
    """The value is the `pieces`, of which there are two or more, with any text between them."""

    cdef Buffer pieces
    cdef size_t count, shortest

    def __init__(self, Column source not None, pieces):
        cdef bytes piece
        cdef Value value
        self.source, self.pieces, self.count, self.shortest = source, Buffer(), len(pieces), sum(map(len, pieces))
        if self.count < 2:
            raise ValueError("a wildcard parts two pieces")
        room(self.spare, self.shortest)
        for piece in pieces:
            value = Value(self.spare.data + self.spare.size, len(piece), PRESENT)
            append(self.spare, <char*>piece, len(piece))
            append(self.pieces, &value, sizeof(Value))

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Value value
        for i in range(lines.count):
            value = self.source.values[i]
            self.holds[i] = value.state == PRESENT and value.length >= self.shortest and fits(value, <Value*>self.pieces.data, self.count)
        return 0


def matches(bytes value not None, pieces):
    cdef Wildcard wildcard = Wildcard(Constant(value), pieces)
    cdef Lines line = Lines(b"\t")
    line.count = 1
    wildcard.fill(line)
    return bool(wildcard.holds[0])


cdef inline bint fits(Value value, const Value* pieces, size_t count) noexcept nogil:
    """Taking each piece at its first place leaves the most room for the next, so there is no going back."""
    cdef Value first = pieces[0], last = pieces[count - 1]
    cdef const uint8_t* at = value.text + first.length
    cdef const uint8_t* end = value.text + value.length - last.length
    cdef size_t i
    if not (is_at(first, value.text) and is_at(last, end)):
        return False
    for i in range(1, count - 1):
        at = after(pieces[i], at, end)
        if at == NULL:
            return False
    return True


cdef inline bint is_at(Value piece, const uint8_t* at) noexcept nogil:
    return same(piece, Value(at, piece.length, PRESENT))


cdef inline const uint8_t* after(Value piece, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The end of the piece's first place in a padded text, or NULL."""
    cdef unsigned step
    if piece.length == 0:
        return at
    while end - at >= piece.length:
        step = fp_first_likeness(at, piece.text, piece.length, 0)
        at += step
        if step < 64:
            if end - at >= piece.length and is_at(piece, at):
                return at + piece.length
            at += 1
    return NULL


cdef class InNetworks(Predicate):
    """The `source` is a `ClientAddress`. `ranges` are of 128-bit numbers, in order and apart."""

    def __init__(self, Column source not None, ranges):
        cdef Span span
        self.source = source
        for least, greatest in ranges:
            span = Span(as_wide(least - 2**127), as_wide(greatest - 2**127))  # signed, in the same order
            append(self.spare, &span, sizeof(Span))
        if not self.spare.size:
            raise ValueError("there must be a network")

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, left, half
        cdef const Span* span
        cdef const Address* address
        cdef Wide number
        for i in range(lines.count):
            self.holds[i] = False
            if self.source.values[i].state == PRESENT:
                address = <const Address*>self.source.values[i].text
                number = <Wide>(<uint128_t>(address.high ^ <uint64_t>1 << 63) << 64 | address.low)
                span, left = <const Span*>self.spare.data, self.spare.size // sizeof(Span)
                while left > 1:
                    half = left // 2
                    span, left = span + half * (span[half].least <= number), left - half
                self.holds[i] = (span.least <= number) & (number <= span.greatest)
        return 0
