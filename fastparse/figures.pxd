# The figures of a result, and how each is finished from its state in a record.
from libc.stdint cimport int64_t, uint8_t

from fastparse.base cimport NO_VALUE, Number

cdef extern from *:
    """
    typedef __int128 fp_wide __attribute__((aligned(1), may_alias));
    #define FP_UNIT ((fp_wide)1000000000000000000)
    #define FP_NO_FIGURE ((fp_wide)((unsigned __int128)1 << 127))
    """
    ctypedef long long Wide "fp_wide"  # a decimal, in units of its last place
    const Wide UNIT "FP_UNIT"  # 1, at PLACES places
    const Wide NO_FIGURE "FP_NO_FIGURE"  # below any other

cpdef enum Kind:
    WHOLE  # one number
    DECIMAL  # two
    MEAN  # a decimal sum, and a count

cpdef enum:
    PLACES = 18
    PLACES_OF_A_MEAN = 6

cdef inline size_t width_of(uint8_t kind) noexcept nogil:
    return 1 + kind

cdef inline int places_of(uint8_t kind) noexcept nogil:
    return 0 if kind == WHOLE else PLACES if kind == DECIMAL else PLACES_OF_A_MEAN

cdef inline bint is_empty(const Number* decimal) noexcept nogil:
    return decimal[1] == NO_VALUE

cdef inline Wide figure_of(uint8_t kind, const Number* state) noexcept nogil:
    """In units of the kind's last place."""
    if kind == WHOLE:
        return NO_FIGURE if state[0] == NO_VALUE else <Wide>state[0]
    if is_empty(state):
        return NO_FIGURE
    return (<const Wide*>state)[0] if kind == DECIMAL else rounded((<const Wide*>state)[0], UNIT // 1000000 * state[2])

cdef inline Wide rounded(Wide dividend, Wide divisor) noexcept nogil:
    """Half to even."""
    cdef Wide magnitude = -dividend if dividend < 0 else dividend
    cdef Wide quotient = magnitude // divisor
    quotient += 2 * (magnitude - quotient * divisor) + (quotient & 1) > divisor
    return -quotient if dividend < 0 else quotient

cdef enum:
    LONGEST_FIGURE = 42  # with its sign, its point and a separator

cdef size_t total_width(bytes kinds) except? 0
cdef uint8_t* print_figure(uint8_t* to, Wide figure, int places) noexcept nogil
cdef object as_object(uint8_t kind, const Number* state)
