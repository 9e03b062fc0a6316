"""Runs any number of queries over chunks of whole lines, in one pass and without the GIL."""
cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from fastparse.base cimport BATCH, BLANK_OR_HEADER, FILTERED, NOT_A_PAGE, VERDICTS, Borrowed, Buffer, Objects, room
from fastparse.columns cimport Column
from fastparse.conditions cimport Predicate
from fastparse.lines cimport Fault, Line, Lines
from fastparse.query cimport Query, add_tallies, take_tallies
from fastparse.screen cimport Screen
from fastparse.sieve cimport Sieve

VERDICT_NAMES = (
    "counted", "not a page", "filtered out", "blank or header", "too few fields", "too many fields", "impossible time",
    "not a number", "wrong shape",
)

cdef enum:
    BETWEEN_PAUSES = 128 * 1024  # bytes by which a table may have grown
    BESIDE_A_KEY = 64  # about what a table needs
    VALUE_KEPT = 104  # a little more than is shown

cdef struct Rejection:
    int64_t offset
    uint32_t length, verdict, value_length
    PyObject* complaint
    char value[VALUE_KEPT]


@cython.final
cdef class Scanner:
    """`columns` are filled in order, after any of the `sieve`'s, so each must follow those that it is made of.

    Lines that start before the offset `body_start` are titles or a header. `days` is the one of the columns that
    holds on the lines of the days that were asked for.
    """

    cdef readonly Lines lines
    cdef Screen screen
    cdef Sieve sieve
    cdef Objects columns, queries
    cdef Predicate days
    cdef int64_t lines_in_days
    cdef public int64_t body_start
    cdef Buffer rejections
    cdef int64_t tallies[<int>VERDICTS]

    def __init__(self, Lines lines not None, columns, queries, Screen screen=None, Sieve sieve=None, Predicate days=None):
        self.lines, self.columns, self.queries = lines, Objects(columns, Column), Objects(queries, Query)
        self.screen, self.sieve, self.days, self.rejections = screen or Screen(), sieve, days, Buffer()
        for column in (*(sieve.columns.owned if sieve else ()), *self.columns.owned):
            column.attach(lines)

    def scan(self, chunk, int64_t offset=0, size_t most_rejections=0, pause=None):
        """Scan the chunk at `offset` in its file. `pause` is called every so often, when tables may be emptied.

        Returns the first rejected lines: each one's offset, length and verdict, and any complaint with its value.
        """
        cdef uint8_t verdicts[BATCH]
        cdef size_t i, unpaused = 0
        cdef Borrowed held = Borrowed(chunk)
        self.rejections.size = 0
        with nogil:
            self.lines.open(<uint8_t*>held.view.buf, held.view.len, offset)
            while self.lines.next_batch():
                self.screen.apply(self.lines, self.body_start, verdicts)
                if self.sieve is not None:
                    self.count_sieved(self.sieve.narrow(self.lines, verdicts))
                for i in range(self.columns.count):
                    (<Column>self.columns.items[i]).fill(self.lines)
                for i in range(self.queries.count):
                    (<Query>self.queries.items[i]).run(self.lines, verdicts)
                self.account(most_rejections)
                if self.days is not None:
                    self.count_in_days(verdicts)
                unpaused += self.lines.bytes + BESIDE_A_KEY * self.lines.count
                if pause is not None and unpaused > BETWEEN_PAUSES:
                    unpaused = 0
                    with gil:
                        pause()
        return [as_tuple(<Rejection*>self.rejections.data + i) for i in range(self.rejections.size // sizeof(Rejection))]

    def take_tallies(self):
        """Lines by verdict since the last call: rejected if any query rejected it, else counted if any counted it."""
        return take_tallies(self.tallies)

    def take_lines_in_days(self):
        """Since the last call, whatever the queries made of them."""
        taken, self.lines_in_days = self.lines_in_days, 0
        return taken

    cdef void count_in_days(self, const uint8_t* verdicts) noexcept nogil:
        cdef size_t i
        cdef uint32_t found = 0
        for i in range(self.lines.count):
            found += self.days.holds[i] & (verdicts[i] != <uint8_t>BLANK_OR_HEADER)
        self.lines_in_days += found

    cdef void count_sieved(self, size_t lines) noexcept nogil:
        cdef size_t i
        cdef int64_t* tallies
        self.tallies[<int>NOT_A_PAGE] += lines
        for i in range(self.queries.count):
            tallies = (<Query>self.queries.items[i]).tallies
            tallies[<int>NOT_A_PAGE] += lines

    cdef int account(self, size_t most_rejections) except -1 nogil:
        cdef uint8_t overall[BATCH]
        cdef uint8_t old, new
        cdef const uint8_t* verdicts
        cdef size_t i, j, count = self.lines.count
        for i in range(count):
            overall[i] = FILTERED
        for j in range(self.queries.count):
            verdicts = (<Query>self.queries.items[j]).verdicts
            for i in range(count):
                old, new = overall[i], verdicts[i]
                overall[i] = new if (old <= <uint8_t>FILTERED) & ((new > <uint8_t>FILTERED) | (new < old)) else old
        for i in range(count if add_tallies(self.tallies, overall, count) else 0):
            if overall[i] > BLANK_OR_HEADER and self.rejections.size // sizeof(Rejection) < most_rejections:
                self.note_rejection(i, overall[i])
        return 0

    cdef int note_rejection(self, size_t number, uint8_t verdict) except -1 nogil:
        cdef const Line* line = &self.lines.lines[number]
        cdef const Fault* fault = &self.lines.faults[number]
        cdef Rejection* it = <Rejection*>room(self.rejections, sizeof(Rejection))
        it.offset, it.length, it.verdict = self.lines.window_offset + line.start, line.end - line.start, verdict
        it.complaint, it.value_length = NULL, 0
        if self.lines.has_faults and fault.verdict == verdict:
            it.complaint, it.value_length = fault.complaint, min(fault.value.length, <uint32_t>VALUE_KEPT)
            memcpy(it.value, fault.value.text, it.value_length)
        self.rejections.size += sizeof(Rejection)
        return 0


cdef tuple as_tuple(const Rejection* it):
    return it.offset, it.length, it.verdict, <str>it.complaint if it.complaint else "", it.value[: it.value_length]
