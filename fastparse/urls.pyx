"""Columns cut from a URL."""
from libc.stdint cimport uint8_t

from fastparse cimport text
from fastparse.base cimport PADDING, PRESENT, Value, first_of, is_digit, load64, lower, scratch
from fastparse.columns cimport Column
from fastparse.lines cimport Lines

cdef uint8_t root[1 + PADDING]
root[0] = b"/"


cdef inline const uint8_t* authority_start(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """What follows `scheme://` or `//`; NULL for a URL with no host."""
    cdef const uint8_t* slash = first_of(start, end, b"/", b"?", b"#")
    if end - slash >= 2 and slash[0] == slash[1] == b"/" and (slash == start or slash[-1] == b":"):
        return slash + 2
    return NULL


cdef class Path(Column):
    """A URL without scheme, host, query and fragment; `/` where nothing else is left."""

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const uint8_t* start
        cdef const uint8_t* end
        cdef const uint8_t* authority
        for i in range(lines.count):
            start = self.source.values[i].text
            end = start + self.source.values[i].length
            authority = authority_start(start, end)
            if authority:
                start = first_of(authority, end, b"/", b"?", b"#")
            end = first_of(start, end, b"?", b"#", b"#")
            self.values[i] = Value(start, end - start, self.source.values[i].state) if end > start else Value(&root[0], 1, PRESENT)
        return 0


cdef class Host(Column):
    """A URL's host in lower case, without user or port."""

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, length, size = 0
        cdef const uint8_t* start
        cdef const uint8_t* end
        cdef const uint8_t* at
        for i in range(lines.count):
            size += self.source.values[i].length
        cdef uint8_t* to = scratch(self.spare, size)
        for i in range(lines.count):
            self.values[i] = text.NOTHING
            end = self.source.values[i].text + self.source.values[i].length
            start = authority_start(self.source.values[i].text, end)
            if start == NULL:
                continue
            end = first_of(start, end, b"/", b"?", b"#")
            at = first_of(start, end, b"@", b"@", b"@")
            while at < end:
                start = at + 1
                at = first_of(start, end, b"@", b"@", b"@")
            if start < end and start[0] == b"[":
                start += 1
                length = first_of(start, end, b"]", b"]", b"]") - start
            else:
                length = first_of(start, end, b":", b":", b":") - start
            if length:
                copy_lower(to, start, length)
                self.values[i] = Value(to, length, PRESENT)
                to += length
        return 0


cdef inline void copy_lower(uint8_t* to, const uint8_t* start, size_t length) noexcept nogil:
    cdef uint8_t block[32]  # a fixed size, which the compiler turns into vector code
    cdef size_t done = 0, j
    while done < length:
        for j in range(32):
            block[j] = lower(start[done + j])
        for j in range(32):
            to[done + j] = block[j]
        done += 32


cdef class PageId(Column):
    """The digits of the first `topicId=<digits>`."""

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const uint8_t* start
        cdef const uint8_t* end
        cdef const uint8_t* at
        for i in range(lines.count):
            self.values[i] = text.NOTHING
            start = self.source.values[i].text
            end = start + self.source.values[i].length
            at = start + 4
            while True:
                at = first_of(at + 1, end, b"I", b"I", b"I")  # the rarest of its letters
                if end - at < 4:
                    break
                if load64(at - 5) == load64(b"topicId=") and is_digit(at[3]):
                    start = at = at + 3
                    while at < end and is_digit(at[0]):
                        at += 1
                    self.values[i] = Value(start, at - start, PRESENT)
                    break
        return 0
