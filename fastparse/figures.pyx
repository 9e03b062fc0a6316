"""Figures as text and as Python's numbers. Decimals have no trailing zeros."""
from libc.stdint cimport uint64_t


cdef size_t total_width(bytes kinds) except? 0:
    if any([kind > MEAN for kind in kinds]):
        raise ValueError("no such kind of figure")
    return sum([width_of(kind) for kind in kinds])


cdef inline uint8_t* print_digits(uint8_t* to, uint64_t number, int least) noexcept nogil:
    cdef uint64_t rest = number
    cdef int i, length = 1
    while rest >= 10:
        rest, length = rest // 10, length + 1
    length = max(length, least)
    for i in range(length - 1, -1, -1):
        to[i], number = 48 + number % 10, number // 10
    return to + length


cdef uint8_t* print_figure(uint8_t* to, Wide figure, int places) noexcept nogil:
    cdef uint64_t fraction = 0
    cdef Wide whole = -figure if figure < 0 else figure
    cdef Wide one = UNIT if places == PLACES else 1000000
    to[0] = b"-"
    to += figure < 0
    if places:
        whole, fraction = whole // one, whole % one
    if whole < UNIT:
        to = print_digits(to, whole, 1)
    else:
        to = print_digits(print_digits(to, whole // UNIT, 1), whole % UNIT, PLACES)
    if fraction:
        to[0] = b"."
        to = print_digits(to + 1, fraction, places)
        while to[-1] == b"0":
            to -= 1
    return to


cdef object Decimal = None  # loaded with the first fraction


cdef object as_object(uint8_t kind, const Number* state):
    """None, an `int`, or a `Decimal` where it has a fraction."""
    global Decimal
    cdef uint8_t printed[LONGEST_FIGURE]
    cdef Wide figure = figure_of(kind, state)
    if figure == NO_FIGURE:
        return None
    if kind == WHOLE:
        return state[0]
    cdef str text = printed[: print_figure(printed, figure, places_of(kind)) - printed].decode()
    if "." not in text:
        return int(text)
    if Decimal is None:
        from decimal import Decimal
    return Decimal(text)
