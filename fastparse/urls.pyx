"""Columns made from a URL."""
import codecs

from fastparse.columns import Constant

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastparse cimport text
from fastparse.base cimport (
    BATCH, MISSING, PADDING, PRESENT, Buffer, State, Value, copy_padded, first_of, fp_first_of,
    is_digit, load32, load64, lower, scratch,
)
from fastparse.bytewise cimport hex_digit, mark_capitals, mark_dots
from fastparse.columns cimport Column
from fastparse.lines cimport Lines
from fastparse.quoting cimport Quoting
from fastparse.search cimport fp_first_either
from fastparse.table cimport same

cdef extern from * nogil:
    r"""
    #include "vector.h"
    /* The compiler's own vectors, which are SSE2 or NEON. Adding 1 makes DEL negative, as non-ASCII is. */
    typedef uint8_t fp_bytes __attribute__((vector_size(16)));
    typedef int8_t fp_signed_bytes __attribute__((vector_size(16)));
    FP_INLINE unsigned fp_first_special(const uint8_t *p) {
        fp_bytes v;
        memcpy(&v, p, 16);
        fp_signed_bytes hits = ((fp_signed_bytes)(v + 1) < 33) | (v == '?') | (v == '#') | (v == '%') | (v == 92);
        return fp_first_of((const uint8_t *)&hits, 255, 255, 255);
    }
    """
    unsigned first_special "fp_first_special"(const uint8_t*)
    int __builtin_clzll(uint64_t)

cdef enum:
    QUOTE = 34
    BACKSLASH = 92
    DELETE = 127

cdef const char* HEX = b"0123456789ABCDEF"
cdef uint8_t root[1 + PADDING]
root[0] = b"/"

STATIC_ENDINGS = tuple("css js mjs map png jpg jpeg gif webp avif svg ico bmp woff woff2 ttf otf eot".split())

# A hash table in which no two endings collide, so that a look-up is one comparison.
cdef uint64_t[256] static_endings
cdef uint64_t multiplier = 1


cdef inline uint8_t slot_of(uint64_t ending) noexcept nogil:
    return ending * multiplier >> 56


cdef int place_endings(list endings) except -1:
    global multiplier
    while len({slot_of(ending) for ending in endings}) < len(endings):
        multiplier += 0x9E3779B97F4A7C15ULL
    for slot in range(256):
        static_endings[slot] = endings[0]
    for ending in endings:
        static_endings[slot_of(ending)] = ending
    return 0


place_endings([int.from_bytes(f".{ending}".encode(), "little") for ending in STATIC_ENDINGS])


cdef inline const uint8_t* authority_start(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """What follows `scheme://` or `//`; NULL for a URL with no host."""
    cdef const uint8_t* slash = first_of(start, end, b"/", b"?", b"#")
    if end - slash >= 2 and slash[0] == slash[1] == b"/" and (slash == start or slash[-1] == b":"):
        return slash + 2
    return NULL


cdef inline const uint8_t* path_start(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """In a request, a leading `//` starts the path rather than a host."""
    if start[0] == b"/":
        return start
    cdef const uint8_t* authority = authority_start(start, end)
    return first_of(authority, end, b"/", b"?", b"#") if authority else start


cdef inline const uint8_t* plain_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Where a path ends, or first holds something other than printable ASCII that stands for itself."""
    cdef unsigned step = 16
    while step == 16 and at < end:
        step = first_special(at)
        at += step
    return at if at < end else end


cdef inline size_t read_byte(const uint8_t* at, const uint8_t* end, uint8_t* byte) noexcept nogil:
    """Read a byte as it is, or escaped by a browser or a server. Returns the length of its spelling."""
    cdef int length = 3 if at[0] == b"%" else 4 if at[0] == BACKSLASH and at[1] == b"x" else 0
    if length and length <= end - at and hex_digit(at[length - 2]) | hex_digit(at[length - 1]) >= 0:
        byte[0] = hex_digit(at[length - 2]) << 4 | hex_digit(at[length - 1])
        return length
    length = 2 if at[0] == BACKSLASH and end - at >= 2 and (at[1] == QUOTE or at[1] == BACKSLASH) else 1
    byte[0] = at[length - 1]
    return length


cdef inline uint8_t* put_escape(uint8_t* to, uint8_t byte) noexcept nogil:
    to[0], to[1], to[2] = b"%", HEX[byte >> 4], HEX[byte & 15]
    return to + 3


cdef uint8_t* put_characters(uint8_t* to, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Write UTF-8 with escapes for what would not print, or would end a line. NULL if it is not UTF-8."""
    cdef uint32_t code
    cdef int i, length
    while at < end:
        length = 1 if at[0] < 0x80 else 2 if at[0] < 0xE0 else 3 if at[0] < 0xF0 else 4
        if 0x80 <= at[0] < 0xC2 or at[0] > 0xF4 or length > end - at:
            return NULL
        code = at[0] & 0xFF >> length
        for i in range(1, length):
            if at[i] & 0xC0 != 0x80:
                return NULL
            code = code << 6 | at[i] & 0x3F
        if length > 2 and (code >> 5 * length - 4 == 0 or 0xD800 <= code <= 0xDFFF or code > 0x10FFFF):
            return NULL
        for i in range(length):
            if code < 32 or DELETE <= code < 0xA0 or code == 0x2028 or code == 0x2029:
                to = put_escape(to, at[i])
            else:
                to[0] = at[i]
                to += 1
        at += length
    return to


cdef class Path(Column):
    """A URL without scheme, host, query and fragment; `/` where nothing else is left.

    Escapes are decoded where that gives printable text, but for `%2F` and `%25`, which would change its meaning.
    Those beyond ASCII are in `encoding`, and each run of them is decoded whole or not at all: in text of
    another encoding, some pairs of bytes would pass for UTF-8.
    """

    cdef str encoding  # None for UTF-8
    cdef Buffer run
    cdef bint is_query

    def __init__(self, Column source not None, str encoding=""):
        self.source, self.run = source, Buffer()
        # No URL is escaped in an encoding that does not extend ASCII, such as UTF-16.
        if encoding and codecs.lookup(encoding).name != "utf-8" and "/".encode(encoding) == b"/":
            self.encoding = encoding

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef uint32_t escaped[BATCH]
        cdef size_t i, count = 0
        cdef const uint8_t* start
        cdef const uint8_t* stop
        cdef const uint8_t* end
        for i in range(lines.count):
            end = self.source.values[i].text + self.source.values[i].length
            start = path_start(self.source.values[i].text, end)
            stop = plain_end(start, end)
            if (stop < end) & (stop[0] != b"?") & (stop[0] != b"#"):
                stop = first_of(stop, end, b"?", b"#", b"#")
                escaped[count] = i
                count += 1
            self.values[i] = Value(start, stop - start, self.source.values[i].state) if stop > start else Value(&root[0], 1, PRESENT)
        return self.decode_batch(escaped, count, lines)

    cdef int decode_batch(self, const uint32_t* chosen, size_t count, Lines lines) except -1 nogil:
        if count and self.encoding is not None:
            with gil:  # once for the batch, as threads would queue for it at every path
                return self.decode_all(chosen, count, lines)
        return self.decode_all(chosen, count, lines)

    cdef int decode_all(self, const uint32_t* chosen, size_t count, Lines lines) except -1 nogil:
        cdef size_t i, size = 0
        cdef Value* value
        cdef uint8_t* start
        for i in range(count):
            size += self.values[chosen[i]].length
        cdef uint8_t* to = scratch(self.spare, 3 * size)
        scratch(self.run, size)
        for i in range(count):
            value, start = &self.values[chosen[i]], to
            to = self.decode(to, value.text, value.text + value.length, lines)
            value.text, value.length = start, to - start
        return 0

    cdef uint8_t* decode(self, uint8_t* to, const uint8_t* at, const uint8_t* end, Lines lines) except NULL nogil:
        cdef uint8_t* run = self.run.data
        cdef uint8_t byte
        cdef size_t size, length
        cdef bint is_escape, is_foreign
        while at < end:
            length = read_byte(at, end, &byte)
            at += length
            is_escape = length > 1
            if byte < 0x80:
                if byte < 32 or byte == DELETE or (is_escape and (byte == b"/" or byte == b"%") and not self.is_query):
                    to = put_escape(to, byte)
                else:
                    to[0] = 32 if self.is_query and byte == b"+" and not is_escape else byte
                    to += 1
                continue
            run[0], size, is_foreign = byte, 1, is_escape and self.encoding is not None
            while at < end:
                length = read_byte(at, end, &byte)
                if byte >= 0x80:
                    if (length > 1) != is_escape:
                        break
                # In GBK, Big5 and Shift JIS, a character's later bytes may be ASCII.
                elif not (is_foreign and run[size - 1] >= 0x80 and b"0" <= byte < DELETE):
                    break
                run[size] = byte
                at, size = at + length, size + 1
            to = self.put_run(to, run, size, is_foreign, lines)
        return to

    cdef uint8_t* put_run(self, uint8_t* to, const uint8_t* run, size_t size, bint is_foreign, Lines lines) except NULL nogil:
        cdef size_t i
        cdef uint8_t* after = self.put_foreign(to, run, size) if is_foreign else put_characters(to, run, run + size)
        if after:
            return after
        lines.met_other_bytes |= not is_foreign
        for i in range(size):
            to[0] = run[i]
            to = put_escape(to, run[i]) if run[i] >= 0x80 else to + 1
        return to

    cdef uint8_t* put_foreign(self, uint8_t* to, const uint8_t* run, size_t size) except? NULL with gil:
        """NULL unless the bytes are printable text in the encoding."""
        cdef bytes utf8
        try:
            utf8 = (<const char*>run)[:size].decode(self.encoding).encode()
        except UnicodeError:
            return NULL
        cdef const uint8_t* start = utf8
        cdef uint8_t* after = put_characters(to, start, start + len(utf8))
        return after if after == to + len(utf8) else NULL


cdef inline const uint8_t* query_or_fragment(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Where the first of them starts; at or past the end if there is none."""
    cdef unsigned step = 64
    while step == 64 and at < end:
        step = fp_first_either(at, b"?", b"#")
        at += step
    return at


cdef class Parameter(Path):
    """The first value of `name` in a URL's query. All its escapes are decoded, and `+` is a space."""

    cdef Column name
    cdef Buffer decoded

    def __init__(self, Column source not None, bytes name not None, str encoding=""):
        Path.__init__(self, source, encoding)
        self.name, self.decoded, self.is_query = Constant(name), Buffer(), True

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef uint32_t found[BATCH]
        cdef size_t i, count = 0
        cdef const uint8_t* at
        cdef const uint8_t* start
        cdef const uint8_t* stop
        cdef const uint8_t* end
        for i in range(lines.count):
            self.values[i] = text.NOTHING
            end = self.source.values[i].text + self.source.values[i].length
            at = query_or_fragment(self.source.values[i].text, end)
            while at < end and at[0] != b"#":
                start = at + 1
                stop = first_of(start, end, b"=", b"&", b"#")
                at = first_of(stop, end, b"&", b"#", b"#")
                if self.is_named(start, stop, lines):
                    self.values[i] = Value(stop + (stop < at), at - stop - (stop < at), PRESENT)
                    found[count] = i
                    count += 1
                    break
        self.decode_batch(found, count, lines)
        for i in range(count):
            text.mark_missing(&self.values[found[i]], 1, Quoting.NONE)
        return 0

    cdef bint is_named(self, const uint8_t* start, const uint8_t* end, Lines lines) except -1 nogil:
        cdef Value name = self.name.values[0]
        if end - start >= name.length and first_of(start, end, b"%", b"+", BACKSLASH) < end:
            scratch(self.run, end - start)
            end = self.decode(scratch(self.decoded, 3 * (end - start)), start, end, lines)
            start = self.decoded.data
        return same(Value(start, end - start, PRESENT), name)


cdef class Page(Column):
    """Missing where the URL is, or is a static file's. Only its state is of use."""

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef const uint8_t* start
        cdef const uint8_t* stop
        cdef const uint8_t* end
        cdef unsigned step
        for i in range(lines.count):
            self.values[i] = self.source.values[i]
            end = self.values[i].text + self.values[i].length
            start = path_start(self.values[i].text, end)
            step = fp_first_of(start, b"?", b"#", b";")  # two steps at once, as most paths end in one of them
            step += fp_first_of(start + 16, b"?", b"#", b";") * (step == 16)
            stop = min(start + step, end)
            if (step == 32) & (stop < end):
                stop = first_of(stop, end, b"?", b"#", b";")
            while (stop < end) & (stop[0] == b";") and not is_session_parameter(stop, end):
                stop = first_of(stop + 1, end, b"?", b"#", b";")
            self.values[i].state = <State>(<int>MISSING * (is_static(start, stop) | (self.values[i].state == MISSING)))
        return 0


cdef inline uint64_t lower_word(uint64_t word) noexcept nogil:
    return word | mark_capitals(word) >> 2


cdef inline bint is_session_parameter(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return end - at >= 12 and lower_word(load64(at)) == load64(b";jsessio") and lower_word(load32(at + 8)) == load32(b"nid=")


cdef inline bint is_static(const uint8_t* start, const uint8_t* end) noexcept nogil:
    cdef size_t length = end - start, near = min(length, <size_t>16), last = min(length, <size_t>8)
    cdef uint8_t byte
    if length == 0:
        return False
    cdef uint64_t tail = load64(end - last) << 8 * (8 - last)
    if fp_first_of(end - near, b"%", BACKSLASH, BACKSLASH) < near:
        tail = 0
        while start < end:
            start += read_byte(start, end, &byte)
            tail = tail >> 8 | <uint64_t>byte << 56
    cdef uint64_t ending = lower_word(tail) >> 56 - __builtin_clzll(mark_dots(tail) | 0x80)
    return static_endings[slot_of(ending)] == ending


cdef class WithQuery(Column):
    """The URL of a log that keeps the query apart. A stem that has a query is left as it is."""

    cdef Column query

    def __init__(self, Column stem not None, Column query not None):
        self.source, self.query = stem, query

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, marks, size = 0
        cdef Value stem, query
        cdef uint8_t* start
        for i in range(lines.count):
            size += self.source.values[i].length + 1 + self.query.values[i].length
        cdef uint8_t* to = scratch(self.spare, size)
        for i in range(lines.count):
            stem, query = self.source.values[i], self.query.values[i]
            self.values[i], marks = stem, query.text[0] == b"?"
            if (stem.state != PRESENT) | (query.state != PRESENT) | (query.length <= marks):
                continue
            if first_of(stem.text, stem.text + stem.length, b"?", b"?", b"?") == stem.text + stem.length:
                start, to = to, copy_padded(to, stem.text, stem.length)
                to[0] = b"?"
                to = copy_padded(to + 1, query.text + marks, query.length - marks)
                self.values[i] = Value(start, to - start, PRESENT)
        return 0


cdef class Host(Column):
    """A URL's host in lower case, without user or port. One that `is_bare` need have no `//` before it.

    Where it `needs_scheme`, a leading `//` starts a path, as in a request for //xmlrpc.php.
    """

    cdef bint is_bare, needs_scheme

    def __init__(self, Column source not None, bint is_bare=False, bint needs_scheme=False):
        self.source, self.is_bare, self.needs_scheme = source, is_bare, needs_scheme

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, length, size = 0
        cdef bint is_ipv6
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
            if start == NULL and self.is_bare and self.source.values[i].state == PRESENT:
                start = self.source.values[i].text
            if start == NULL or (self.needs_scheme and self.source.values[i].text[0] == b"/"):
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
                at = first_of(start, end, b":", b":", b":")
                is_ipv6 = self.is_bare and at < end and first_of(at + 1, end, b":", b":", b":") < end
                length = (end if is_ipv6 else at) - start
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
