"""Columns that respell numbers."""
from libc.stdint cimport int64_t, uint8_t

from fastparse.base cimport BATCH, PRESENT, Value, is_digit, scratch
from fastparse.columns cimport Column
from fastparse.lines cimport Lines

cdef enum:
    LONGEST = 24  # a whole number's digits, with a sign and a point


cdef class Id(Column):
    """Without the `.0` or `.00` that a table with gaps gives its whole numbers."""

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, zeros
        cdef Value value
        cdef int64_t number
        for i in range(lines.count):
            self.values[i] = value = self.source.values[i]
            zeros = (value.text[max(value.length, 2U) - 2] == b".") + 2 * (value.text[max(value.length, 3U) - 3] == b".")
            if zeros and value.length > zeros + 1 and parse_whole(value, &number):
                self.values[i].length -= zeros + 1
        return 0


cdef class Seconds(Column):
    """From a whole number of units that have `places` decimal places. One with a fraction is in seconds already."""

    cdef int places

    def __init__(self, Column source not None, places):
        self.source, self.places = source, range(10)[places]

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef int place
        cdef int64_t number
        cdef Value value
        cdef uint8_t* end = scratch(self.spare, BATCH * LONGEST)
        cdef uint8_t* at
        for i in range(lines.count):
            self.values[i] = value = self.source.values[i]
            if value.state == PRESENT and is_all_digits(value) and parse_whole(value, &number):
                at = end = end + LONGEST
                place = 0
                while number or place <= self.places:
                    at -= 1 + (place == self.places)
                    at[place == self.places] = b"."
                    at[0], number, place = 48 + number % 10, number // 10, place + 1
                self.values[i] = Value(at, end - at, PRESENT)
        return 0


cdef inline bint is_all_digits(Value value) noexcept nogil:
    cdef size_t at
    for at in range(value.length):
        if not is_digit(value.text[at]):
            return False
    return True


cdef inline bint parse_whole(Value value, int64_t* number) noexcept nogil:
    cdef const uint8_t* end = value.text + value.length
    cdef const uint8_t* digits = value.text + (value.text[0] == b"-" or value.text[0] == b"+")
    cdef const uint8_t* at = digits
    cdef int64_t magnitude = 0
    while at < end and at - digits < 18 and is_digit(at[0]):
        magnitude = 10 * magnitude + (at[0] - 48)
        at += 1
    if at == digits:
        return False
    if at < end and (at[0] == b"." or (at[0] == b"," and end - at != 4)):  # 1,000 is either 1 or a thousand
        at += 1
        while at < end and at[0] == b"0":
            at += 1
    number[0] = -magnitude if value.text[0] == b"-" else magnitude
    return at == end
