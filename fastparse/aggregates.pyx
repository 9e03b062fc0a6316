"""What is kept for each group: how a line starts it, and how two of them merge."""
cimport cython

from fastparse.base cimport BATCH, NO_VALUE, add_overflows, append, scratch
from fastparse.figures cimport DECIMAL, MEAN, UNIT, Wide, is_empty, width_of


cdef class Aggregate:
    """Its state is `width` numbers, of which its figures in the result are made.

    Until it is given a value they are all `empty`. By default there is one, and a line's state is its number.
    """

    def __cinit__(self):
        self.width, self.empty = 1, NO_VALUE

    cdef void start(self, Number* states, const int64_t* numbers, const uint32_t* chosen, size_t count) noexcept nogil:
        """Write the state of each chosen line alone."""
        cdef size_t i
        for i in range(count):
            states[i] = numbers[chosen[i]]

    cdef int merge(self, Number* state, const Number* other) except -1 nogil:
        """The order must not matter. Either may be empty."""
        raise NotImplementedError

    cdef int merge_all(self, Number* states, size_t count) except -1 nogil:
        """Merge what `start` wrote into the first of them."""
        cdef size_t i
        for i in range(1, count):
            self.merge(states, states + i * self.width)
        return 0


cdef class Count(Aggregate):
    def __cinit__(self):
        self.empty = 0

    cdef void start(self, Number* states, const int64_t* numbers, const uint32_t* chosen, size_t count) noexcept nogil:
        cdef size_t i
        for i in range(count):
            states[i] = 1

    cdef int merge(self, Number* state, const Number* other) except -1 nogil:
        cdef size_t i
        for i in range(self.width):
            add_to(state + i, other[i])
        return 0

    cdef int merge_all(self, Number* states, size_t count) except -1 nogil:
        states[0] = count
        return 0


cdef class OfDecimals(Aggregate):
    def __cinit__(self):
        self.width = width_of(DECIMAL)

    cdef void start(self, Number* states, const int64_t* numbers, const uint32_t* chosen, size_t count) noexcept nogil:
        cdef size_t i
        for i in range(count):
            (<Wide*>(states + i * self.width))[0] = (<const Wide*>numbers)[chosen[i]]

    cdef int merge(self, Number* state, const Number* other) except -1 nogil:
        cdef size_t i
        if is_empty(state):
            for i in range(self.width):
                state[i] = other[i]
        elif not is_empty(other):
            self.combine(<Wide*>state, <const Wide*>other)
        return 0

    cdef int combine(self, Wide* state, const Wide* other) except -1 nogil:
        raise NotImplementedError


cdef class Sum(OfDecimals):
    cdef int combine(self, Wide* state, const Wide* other) except -1 nogil:
        cdef Wide limit = 100 * UNIT * UNIT  # of Parquet's and SQL's decimals
        if other[0] >= limit - state[0] if state[0] > 0 else other[0] <= -limit - state[0]:
            raise OverflowError("a sum has more than 20 digits before its point")
        state[0] += other[0]
        return 0


cdef class Mean(Sum):
    def __cinit__(self):
        self.width = width_of(MEAN)

    cdef void start(self, Number* states, const int64_t* numbers, const uint32_t* chosen, size_t count) noexcept nogil:
        cdef size_t i
        Sum.start(self, states, numbers, chosen, count)
        for i in range(count):
            states[i * self.width + 2] = 1

    cdef int combine(self, Wide* state, const Wide* other) except -1 nogil:
        add_to(<Number*>(state + 1), (<const Number*>(other + 1))[0])
        return Sum.combine(self, state, other)


cdef class Least(OfDecimals):
    cdef int combine(self, Wide* state, const Wide* other) except -1 nogil:
        state[0] = min(state[0], other[0])
        return 0


cdef class Greatest(OfDecimals):
    cdef int combine(self, Wide* state, const Wide* other) except -1 nogil:
        state[0] = max(state[0], other[0])
        return 0


cdef inline int add_to(Number* total, int64_t more) except -1 nogil:
    cdef int64_t added = 0
    if add_overflows(total[0], more, &added) or added == NO_VALUE:
        raise OverflowError("a count does not fit in 64 bits")
    total[0] = added
    return 0


@cython.final
cdef class States:
    """The states of several aggregates side by side, as a record holds them after its key."""

    def __cinit__(self, *aggregates):
        self.aggregates = Objects(aggregates, Aggregate)
        self.blank = Buffer()
        cdef Aggregate aggregate
        for aggregate in aggregates:
            self.width += aggregate.width
            for _ in range(aggregate.width):
                append(self.blank, &aggregate.empty, 8)

    cdef States part(self, size_t place):
        """One aggregate's alone, and where it lies among these."""
        cdef States part = States(self.aggregates.owned[place])
        part.offset = States(*self.aggregates.owned[:place]).width
        return part

    cdef Buffer new_batch(self):
        """Room for the states of a batch of lines."""
        cdef Buffer batch = Buffer()
        scratch(batch, 8 * BATCH * self.width)
        return batch
