"""Conditions filter out the lines that a job does not want, and checks reject those that it cannot read.

No condition filters out an INVALID value: that is left for its column's check.
"""
cimport cython
from cpython.object cimport PyObject
from libc.string cimport memcpy, memset

from fastparse.base cimport COUNTED, FILTERED, INVALID, MISSING, NOT_A_PAGE, PRESENT, Value, scratch
from fastparse.figures cimport Wide


cdef class Predicate(Column):
    """It has no values, but `holds` 1 or 0 for each line."""


cdef class Condition:
    """The column has a value."""

    def __init__(self, Column column not None):
        self.column = column

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        cdef const Value* values = self.column.values
        for i in range(count):
            verdicts[i] += FILTERED * ((verdicts[i] == COUNTED) & (values[i].state == MISSING))


cdef void apply_all(Objects conditions, uint8_t* verdicts, size_t count) noexcept nogil:
    cdef size_t i
    for i in range(conditions.count):
        (<Condition>conditions.items[i]).apply(verdicts, count)


cdef class IsPage(Condition):
    """The same, but told apart, unless a condition on a value filters the line out too."""

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        cdef const Value* values = self.column.values
        for i in range(count):
            verdicts[i] = max(verdicts[i], <uint8_t>(NOT_A_PAGE * (values[i].state == MISSING)))


cdef class HasValue(Condition):
    """The same, and a line that is no page is filtered out for it too."""

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef size_t i
        for i in range(count):
            verdicts[i] = max(verdicts[i], <uint8_t>(FILTERED * (self.column.values[i].state == MISSING)))


cdef class Meets(Condition):
    """One of the `predicates` on the column holds or, if `negated`, none does."""

    cdef Objects predicates
    cdef uint8_t negated
    cdef readonly bint has_matched  # whether one has held on a line that could count

    def __init__(self, Column column not None, bint negated, *predicates):
        self.column, self.negated, self.predicates = column, negated, Objects(predicates, Predicate)

    cdef void apply(self, uint8_t* verdicts, size_t count) noexcept nogil:
        cdef uint8_t holds[BATCH]
        cdef size_t i, j
        cdef const Value* values = self.column.values
        memset(holds, 0, BATCH)
        for j in range(self.predicates.count):
            for i in range(BATCH):
                holds[i] |= (<Predicate>self.predicates.items[j]).holds[i]
        for i in range(0 if self.has_matched else count):
            self.has_matched |= holds[i] & (verdicts[i] <= FILTERED)
        for i in range(count):
            verdicts[i] = max(verdicts[i], <uint8_t>(FILTERED * ((holds[i] == self.negated) & (values[i].state != INVALID))))


@cython.final
cdef class Check:
    """Rejects the lines whose value in `column` is INVALID, and keeps count of the values that it was given.

    Those are the values on the lines that the query would count but for `conditions`, the ones that test this
    column. If it `is_measured`, they are decimals, zeros are not among them, and a line that is filtered out stays so.
    """

    def __init__(self, Column column not None, conditions, bint is_measured, str name not None):
        self.column, self.conditions, self.is_measured = column, Objects(conditions, Condition), is_measured
        self.first_value, self.complaint = Buffer(), f"{name} is"

    def take_tally(self):
        """Since the last call: the values given, the bad ones, and the earliest of those with its line's offset."""
        tally = self.given, self.bad, self.first_offset, self.first_value.take()
        self.given = self.bad = 0
        return tally

    cdef int tally(self, Lines lines, const uint8_t* verdicts) except -1 nogil:
        cdef size_t i, count = lines.count
        cdef const Value* values = self.column.values
        cdef unsigned states = PRESENT, given = 0
        cdef int64_t offset
        for i in range(count):
            states |= values[i].state
        for i in range(count):
            given += verdicts[i] == COUNTED
        self.batch_is_whole = states == PRESENT
        for i in range(0 if self.batch_is_whole else count):
            given -= (verdicts[i] == COUNTED) & (values[i].state == MISSING)
            if values[i].state == INVALID and verdicts[i] == COUNTED:
                self.column.object_to(i)
                offset = lines.window_offset + lines.lines[i].start
                if self.bad == 0 or offset < self.first_offset:
                    memcpy(scratch(self.first_value, values[i].length), values[i].text, values[i].length)
                    self.first_offset, self.first_value.size = offset, values[i].length
                self.bad += 1
        for i in range(count if self.is_measured else 0):
            given -= (verdicts[i] == COUNTED) & (values[i].state == PRESENT) & ((<const Wide*>self.column.numbers)[i] == 0)
        self.given += given
        return 0

    cdef void reject(self, Lines lines, uint8_t* verdicts) noexcept nogil:
        """Follows `tally` on each batch."""
        cdef size_t i
        cdef uint8_t open_up_to = COUNTED if self.is_measured else FILTERED
        for i in range(0 if self.batch_is_whole or self.column.rejection == COUNTED else lines.count):
            if self.column.values[i].state == INVALID and verdicts[i] <= open_up_to:
                verdicts[i] = self.column.rejection
                lines.blame(i, self.column.rejection, <PyObject*>self.complaint, self.column.values[i])
