"""Reads numbers exactly, as programs and spreadsheets write them."""
from libc.stdint cimport uint8_t, uint64_t

from fastparse.base cimport INVALID, NOT_A_NUMBER, PRESENT, Value, is_digit
from fastparse.columns cimport Column
from fastparse.figures cimport PLACES, UNIT, Wide
from fastparse.lines cimport Lines

cdef enum:
    WHOLE_DIGITS = 18

cdef uint64_t POWERS[PLACES + 1]
for power in range(PLACES + 1):
    POWERS[power] = 10 ** <object>power


cdef class DecimalNumber(Column):
    """Each line has two of its `numbers`, which are one `Wide`."""

    cdef readonly dict spellings  # the first value of each kind that leaves a column's marks in doubt
    cdef bint has_point_three, has_decimal_comma

    def __cinit__(self):
        self.rejection, self.spellings = NOT_A_NUMBER, {}

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Wide* numbers = <Wide*>self.numbers
        for i in range(lines.count):
            self.values[i], numbers[i] = self.source.values[i], 0
            if self.values[i].state != PRESENT:
                continue
            if not parse_decimal(self.values[i], numbers + i):
                self.values[i].state = INVALID
            elif not self.has_point_three and has_three_after(self.values[i], b"."):
                self.has_point_three = self.note("point-three", self.values[i])
            elif not self.has_decimal_comma and has_decimal_comma(self.values[i]):
                self.has_decimal_comma = self.note("decimal-comma", self.values[i])
        return 0

    cdef int object_to(self, size_t line) except -1 nogil:
        return has_three_after(self.values[line], b",") and self.note("comma-three", self.values[line])

    cdef bint note(self, const char* kind, Value value) except -1 with gil:
        self.spellings.setdefault(kind.decode(), value.text[: value.length])
        return True


cdef inline bint has_three_after(Value value, uint8_t mark) noexcept nogil:
    """As in `1.500`."""
    cdef const uint8_t* start = value.text + (value.text[0] == b"-" or value.text[0] == b"+")
    cdef const uint8_t* end = value.text + value.length
    if not (5 <= end - start <= 7 and end[-4] == mark and start[0] != b"0"):
        return False
    return digits_end(start, end) == end - 4 and digits_end(end - 3, end) == end


cdef inline bint has_decimal_comma(Value value) noexcept nogil:
    """For a number: `9,5` and `1.250,5` show it, and so does `1.250.000`."""
    cdef size_t i, commas = 0, points = 0
    cdef uint8_t last = 0
    for i in range(value.length):
        commas, points = commas + (value.text[i] == b","), points + (value.text[i] == b".")
        last = value.text[i] if is_mark(value.text[i]) else last
    return points > 1 or (commas == 1 and last == b",")


def read_decimal(bytes text not None):
    """In units of its last place, or None."""
    cdef Wide number = 0
    if not (text and parse_decimal(Value(text, len(text), PRESENT), &number)):
        return None
    return int.from_bytes((<char*>&number)[: sizeof(Wide)], "little", signed=True)


cdef inline bint parse_decimal(Value value, Wide* number) noexcept nogil:
    cdef const uint8_t* end = value.text + value.length
    cdef const uint8_t* start = value.text + (value.text[0] == b"-" or value.text[0] == b"+")
    cdef const uint8_t* at = start
    cdef uint64_t digits = 0
    cdef size_t places = 0
    if start < end <= start + WHOLE_DIGITS:  # then the digits fit one word
        while at < end and is_digit(at[0]):
            digits, at = 10 * digits + (at[0] - 48), at + 1
        if start < at < end and at[0] == b".":
            at += 1
            while at < end and is_digit(at[0]):
                digits, at, places = 10 * digits + (at[0] - 48), at + 1, places + 1
    if start < at == end:
        number[0] = <Wide>digits * POWERS[PLACES - places]
    elif not parse_any(start, end, number):
        return False
    if value.text[0] == b"-":
        number[0] = -number[0]
    return True


cdef inline const uint8_t* digits_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and is_digit(at[0]):
        at += 1
    return at


cdef bint parse_any(const uint8_t* start, const uint8_t* end, Wide* number) noexcept nogil:
    """With a decimal comma, marks between thousands or an exponent. `1,500` could be two numbers, so it is none."""
    cdef const uint8_t* at = digits_end(start, end)
    cdef const uint8_t* past = at
    cdef long groups = 0, whole_digits = at - start, places = 0, exponent = 0
    cdef uint8_t mark = at[0] if 1 <= whole_digits <= 3 and at < end and start[0] != b"0" else 0
    while is_mark(mark) and past < end and past[0] == mark and digits_end(past + 1, end) == past + 4:
        past, groups = past + 4, groups + 1
    if groups > 1 or (groups and past < end and is_mark(past[0])):
        at, whole_digits = past, whole_digits + 3 * groups
        if at < end and at[0] == mark:
            return False
    elif groups and mark == b",":
        return False
    if at < end and is_mark(at[0]):
        places = digits_end(at + 1, end) - at - 1
        at += 1 + places
    if whole_digits + places == 0 or (at < end and not parse_exponent(at, end, &exponent)):
        return False
    return scale(start, at, whole_digits + exponent + PLACES, number)


cdef inline bint is_mark(uint8_t byte) noexcept nogil:
    return byte == b"." or byte == b","


cdef inline bint parse_exponent(const uint8_t* at, const uint8_t* end, long* exponent) noexcept nogil:
    cdef const uint8_t* digit = at + 1 + (end - at > 1 and (at[1] == b"-" or at[1] == b"+"))
    if at[0] | 32 != b"e" or not 1 <= end - digit <= 3 or digits_end(digit, end) != end:
        return False
    while digit < end:
        exponent[0], digit = 10 * exponent[0] + (digit[0] - 48), digit + 1
    if at[1] == b"-":
        exponent[0] = -exponent[0]
    return True


cdef inline bint scale(const uint8_t* at, const uint8_t* end, long wanted, Wide* number) noexcept nogil:
    """The number that the first `wanted` digits make, rounded half to even by the rest."""
    cdef Wide kept = 0, limit = UNIT * UNIT
    cdef int next_digit = 0
    cdef bint has_more = False
    while (at < end or wanted > 0) and kept < limit:
        if at >= end or is_digit(at[0]):
            if wanted > 0:
                kept = 10 * kept + (at[0] - 48 if at < end else 0)
            elif wanted == 0:
                next_digit = at[0] - 48
            else:
                has_more |= at[0] != b"0"
            wanted -= 1
        at += at < end
    number[0] = kept + (next_digit + (<int>has_more | <int>(kept & 1)) > 5)
    return number[0] < limit
