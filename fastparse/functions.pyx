"""A column that a Python function makes of another, with one call for each different value."""
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from fastparse cimport text
from fastparse.base cimport BATCH, INVALID, MISSING, PRESENT, Buffer, Value, append, scratch
from fastparse.columns cimport Column
from fastparse.lines cimport Lines
from fastparse.memo cimport Memo
from fastparse.quoting cimport Quoting
from fastparse.words cimport Words

cdef enum:
    NO_ANSWER = 0
    BESIDE_AN_ANSWER = 128  # bytes, about
    BESIDE_A_FAILURE = 4096


cdef class Called(Column):
    """`function` takes and gives a `str`, or None for a missing value. Where it fails, it gives an exception.

    The column is then INVALID, which no condition filters out, and its check raises the exception if the line would count.
    The `source` need not be printable. With `words`, a value that holds none of them gives a missing one unasked.
    """

    cdef object function
    cdef Words words
    cdef Memo memo  # an answer's offset in `spare` and its length, or below 0 a place in `failures`
    cdef dict places  # the same, by answer: there are seldom many
    cdef list failures
    cdef size_t kept  # bytes in those two
    cdef Buffer raw, printable

    def __init__(self, Column source not None, function, Memo memo not None, Words words=None):
        self.words = words
        self.source, self.function, self.memo, self.places = source, function, memo, {}
        self.failures, self.raw, self.printable = [], Buffer(), Buffer()

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef uint32_t new[BATCH]
        cdef size_t i, unknown
        cdef int64_t place
        if self.memo.make_room(self.kept + self.spare.size):
            with gil:
                self.places, self.failures, self.spare.size, self.kept = {}, [], 0, 0
        for i in range(lines.count):
            new[i] = i
        unknown = self.memo.recall(self.source.values, new, lines.count, self.numbers)
        if self.words is not None:
            unknown = self.with_words(new, unknown)
        if unknown:
            with gil:  # once for the batch, as threads would queue for it at every value
                for i in range(unknown):
                    self.ask(new[i])
        for i in range(lines.count):
            place = self.numbers[i]
            self.values[i] = Value(self.spare.data + (place >> 32), <uint32_t>place, PRESENT) if place > 0 else text.NOTHING
            if place < 0 or self.source.values[i].state == INVALID:
                self.values[i] = Value(text.NOTHING.text, 1, INVALID)
        return 0

    cdef int object_to(self, size_t line) except -1 nogil:
        if self.numbers[line] < 0:
            with gil:
                raise self.failures[-1 - self.numbers[line]]
        return 0

    cdef Py_ssize_t with_words(self, uint32_t* lines, size_t count) except -1 nogil:
        """Answers for the others, and leaves these in `lines`."""
        cdef size_t i, left = 0
        for i in range(count):
            if self.words.may_be_in(self.source.values[lines[i]]):
                lines[left] = lines[i]
                left += 1
            else:
                self.numbers[lines[i]] = NO_ANSWER
                self.memo.learn(lines[i], NO_ANSWER)
        return left

    cdef int ask(self, size_t line) except -1:
        cdef Value value = self.source.values[line]
        if self.memo.recall_one(line, self.numbers):  # it came earlier in the batch
            return 0
        self.numbers[line] = NO_ANSWER
        if value.state == INVALID:
            return 0
        self.make_printable(&value)
        answer = self.function(None if value.state == MISSING else value.text[: value.length].decode())
        if isinstance(answer, BaseException):
            self.failures.append(answer)
            self.kept += BESIDE_A_FAILURE
            self.numbers[line] = -len(self.failures)
        elif answer is not None:
            self.numbers[line] = self.place_of(answer)
        self.memo.learn(line, self.numbers[line])
        return 0

    cdef int64_t place_of(self, str answer) except -1:
        if (known := self.places.get(answer)) is not None:
            return known
        cdef bytes encoded = answer.encode(errors="surrogateescape")
        cdef Value value = Value(scratch(self.raw, len(encoded)), len(encoded), PRESENT)
        cdef int64_t place = NO_ANSWER
        memcpy(self.raw.data, <char*>encoded, value.length)
        self.make_printable(&value)
        if value.state == PRESENT:
            place = <int64_t>self.spare.size << 32 | value.length
            append(self.spare, value.text, value.length)
        self.places[answer] = place
        self.kept += BESIDE_AN_ANSWER + len(encoded)
        return place

    cdef int make_printable(self, Value* value) except -1:
        return text.make_printable(value, 1, Quoting.NONE, scratch(self.printable, 3 * <size_t>value.length))
