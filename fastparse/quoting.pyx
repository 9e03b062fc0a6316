"""Hides the separators and line ends inside quoted fields, so that one index serves every layout."""
from libc.string cimport memset

from fastparse.base cimport first_of

cdef enum:
    QUOTE = 34


cdef size_t mask_quoted(uint8_t* text, size_t size, uint8_t separator, Quoting quoting) noexcept nogil:
    """Mask a padded text in place. Returns where a quote opens that never closes, else the size."""
    cdef uint8_t* end = text + size
    cdef uint8_t* at = text
    cdef uint8_t* opening
    cdef uint8_t bracket = b"[" if quoting == ACCESS_LOG else QUOTE
    while True:
        opening = <uint8_t*>first_of(at, end, QUOTE, bracket, QUOTE)
        if opening == end:
            return size
        if not starts_field(text, opening, separator):
            at = opening + 1
        elif quoting == ACCESS_LOG:
            at = mask_access_log_field(opening, end)
        else:
            at = mask_csv_field(opening, end, separator)
            if at == NULL:
                return opening - text


cdef inline bint starts_field(const uint8_t* text, const uint8_t* at, uint8_t separator) noexcept nogil:
    while at > text and at[-1] == b" " and separator != b" ":
        at -= 1
    return at == text or at[-1] == separator or at[-1] == b"\n" or at[-1] == b"\r"


cdef inline bint ends_field(const uint8_t* at, const uint8_t* end, uint8_t separator) noexcept nogil:
    while at < end and at[0] == b" " and separator != b" ":
        at += 1
    return at == end or at[0] == separator or at[0] == b"\n" or at[0] == b"\r"


cdef inline uint8_t* mask_csv_field(uint8_t* opening, uint8_t* end, uint8_t separator) noexcept nogil:
    cdef uint8_t* at = <uint8_t*>first_of(opening + 1, end, QUOTE, QUOTE, QUOTE)
    while at + 1 < end and at[1] == QUOTE:
        at = <uint8_t*>first_of(at + 2, end, QUOTE, QUOTE, QUOTE)
    # A stray quote must not swallow the rows up to the next quoted value, taking that one's start for its end.
    if at < end and not ends_field(at + 1, end, separator) and first_of(opening, at, b"\n", b"\r", b"\r") < at:
        at = end
    memset(opening, QUOTE, at - opening)
    return at + 1 if at < end else NULL


cdef inline uint8_t* mask_access_log_field(uint8_t* opening, uint8_t* end) noexcept nogil:
    cdef uint8_t closing = b"]" if opening[0] == b"[" else QUOTE
    cdef uint8_t* at = opening
    while True:
        at = <uint8_t*>first_of(at + 1, end, closing, b"\n", b"\r")
        if at == end or at[0] != closing or not is_escaped(at):
            break
    memset(opening, QUOTE, at - opening)
    return at + (at < end)


cdef inline bint is_escaped(const uint8_t* at) noexcept nogil:
    cdef bint escaped = False
    while at[-1] == b"\\":  # stops at the opening quote at the latest
        escaped, at = not escaped, at - 1
    return escaped
