"""A bounded cache of one number for each different value, for what is too slow to work out on every line."""
cimport cython
from libc.stdint cimport uint8_t

from fastparse.aggregates cimport Aggregate, States
from fastparse.base cimport load64


cdef class Answer(Aggregate):
    cdef int merge(self, Number* state, const Number* other) except -1 nogil:
        return 0  # they are equal


@cython.final
cdef class Memo:
    def __init__(self, size_t most_bytes, seed):
        self.known, self.most_bytes = HashTable(States(Answer()), seed), most_bytes

    cdef bint make_room(self, size_t beside) except -1 nogil:
        """Forget all if it is full, counting what its owner keeps `beside` it. Returns whether it did."""
        if self.known.records.size + 24 * self.known.count + beside <= self.most_bytes:
            return False
        with gil:
            self.known.clear()
        return True

    cdef size_t recall(self, const Value* values, size_t count, Number* answers) noexcept nogil:
        """Fill in the answers that are known. Returns how many lines are `new`."""
        cdef const uint8_t* found[BATCH]
        cdef size_t i, unknown = 0
        self.known.get_many(values, count, found)
        for i in range(count):
            if found[i]:
                answers[i] = load64(found[i])
            else:
                self.new[unknown] = i
                unknown += 1
        return unknown

    cdef bint recall_one(self, Value value, Number* answer) noexcept nogil:
        """A new value may come twice in a batch."""
        cdef const uint8_t* found = self.known.get(value)
        if found:
            answer[0] = load64(found)
        return found != NULL

    cdef int learn(self, Value value, Number answer) except -1 nogil:
        return self.known.add(&value, self.known.states, &answer, 1)
