"""Printers write a result's rows: a key of tab-separated texts, and then figures."""
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memchr, memcpy

from fastparse.base cimport PRESENT, Objects, append, is_digit, room
from fastparse.figures cimport LONGEST_FIGURE, NO_FIGURE, WHOLE, Wide, figure_of, places_of, print_figure, total_width, width_of
from fastparse.table cimport key_of, record_end, states_of

cdef enum:
    QUOTE = 34

cdef const char* HEX = b"0123456789abcdef"


cdef class Printer:
    """For rows of `keys` texts, and figures of these `kinds`. With no texts, a row's key is only a label.

    Text forms print a missing value as `null`.
    """

    def __cinit__(self):
        self.output = Buffer()

    def __init__(self, size_t keys, kinds=(), bytes null not None=b"-"):
        cdef bytes each_kind = bytes(kinds)
        if keys + len(each_kind) == 0:
            raise ValueError("a row must have a column")
        self.keys, self.figures, self.width = keys, len(each_kind), total_width(each_kind)
        self.kinds, self.null, self.owned = each_kind, Value(null, len(null), PRESENT), (each_kind, null)

    cdef int row(self, Value key, const Number* states) except -1 nogil:
        raise NotImplementedError

    def add(self, bytes block not None):
        """Print a block's records."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* record
        with nogil:
            while at < end:
                record, at = at, record_end(at, end, self.width)
                self.row(key_of(record), states_of(record))

    def take(self):
        return self.output.take()


cdef class TsvPrinter(Printer):
    cdef int row(self, Value key, const Number* states) except -1 nogil:
        cdef size_t column, texts = 1 if is_missing(self.null) else self.keys or 1
        cdef Value text = key
        for column in range(texts):
            if not is_missing(self.null):
                cut_text(&key, &text, column + 1 == texts)
                text = self.null if is_missing(text) else text
            append(self.output, text.text, text.length)
            append(self.output, b"\t", 1)
        return end_row(self, states, b"\t")


cdef class CsvPrinter(Printer):
    cdef int row(self, Value key, const Number* states) except -1 nogil:
        cdef size_t column
        cdef Value text
        for column in range(self.keys):
            cut_text(&key, &text, column + 1 == self.keys)
            if is_missing(text):
                append(self.output, self.null.text, self.null.length)
            else:
                append_csv_text(self.output, text)
            append(self.output, b",", 1)
        return end_row(self, states, b",")


cdef class JsonPrinter(Printer):
    """Each value follows its column's opening, such as `, "city": `; each row ends with `}`."""

    cdef Objects openings

    def __init__(self, size_t keys, kinds, list openings not None, bytes null not None=b"-"):
        cdef bytes opening
        Printer.__init__(self, keys, kinds, null)
        buffers = [Buffer() for _ in range(keys + self.figures)]
        for buffer, opening in zip(buffers, openings, strict=True):
            append(buffer, <char*>opening, len(opening))
        self.openings = Objects(buffers, Buffer)

    cdef int row(self, Value key, const Number* states) except -1 nogil:
        cdef size_t column
        cdef Value text
        cdef uint8_t kind
        for column in range(self.openings.count):
            append(self.output, (<Buffer>self.openings.items[column]).data, (<Buffer>self.openings.items[column]).size)
            if column < self.keys:
                cut_text(&key, &text, column + 1 == self.keys)
                append_json_text(self.output, self.null if is_missing(text) else text)
            else:
                kind = self.kinds[column - self.keys]
                append_figure(self.output, kind, states, Value(b"null", 4, PRESENT))
                states += width_of(kind)
        return append(self.output, b"}", 1)


cdef class ArrowPrinter(Printer):
    """Fills Arrow's buffers for each column: which values exist, where texts end, and the values."""

    cdef Objects present, ends, values
    cdef readonly size_t rows, nbytes

    def __init__(self, size_t keys, kinds=()):
        Printer.__init__(self, keys, kinds)
        self.present, self.ends, self.values = [
            Objects([Buffer() for _ in range(keys + self.figures)], Buffer) for _ in range(3)
        ]

    cdef int row(self, Value key, const Number* states) except -1 nogil:
        cdef size_t column
        cdef Value text
        cdef uint8_t kind
        cdef Wide figure
        self.nbytes += key.length + 8 * self.width
        for column in range(self.keys):
            cut_text(&key, &text, column + 1 == self.keys)
            append_bit(<Buffer>self.present.items[column], self.rows, not is_missing(text))
            text.length *= not is_missing(text)
            append_arrow_text(<Buffer>self.ends.items[column], <Buffer>self.values.items[column], text)
        for column in range(self.keys, self.values.count):
            kind = self.kinds[column - self.keys]
            figure = figure_of(kind, states)
            append_bit(<Buffer>self.present.items[column], self.rows, figure != NO_FIGURE)
            figure *= figure != NO_FIGURE
            append(<Buffer>self.values.items[column], &figure, 8 if kind == WHOLE else 16)
            states += width_of(kind)
        self.rows += 1
        return 0

    def take_columns(self):
        self.rows = self.nbytes = 0
        return [
            [(<Buffer>each).take() for each in ((present, ends, values) if <size_t>number < self.keys else (present, values))]
            for number, (present, ends, values) in enumerate(zip(self.present.owned, self.ends.owned, self.values.owned))
        ]


cdef inline bint is_missing(Value text) noexcept nogil:
    return text.length == 1 and text.text[0] == b"-"


cdef inline int cut_text(Value* key, Value* text, bint is_last) except -1 nogil:
    """Move a key's first text to `text`."""
    cdef const uint8_t* tab = <const uint8_t*>memchr(key.text, b"\t", key.length)
    if (tab == NULL) != is_last:
        raise ValueError("a row of the result has another number of columns")
    text[0] = key[0]
    if tab:
        text.length = tab - key.text
        key[0] = Value(tab + 1, key.length - text.length - 1, PRESENT)
    return 0


cdef inline bint holds(Value text, uint8_t byte) noexcept nogil:
    return memchr(text.text, byte, text.length) != NULL


cdef inline int end_row(Printer printer, const Number* states, uint8_t separator) except -1 nogil:
    """Follows a separator, or nothing."""
    cdef size_t i
    for i in range(printer.figures):
        append_figure(printer.output, printer.kinds[i], states, printer.null)
        append(printer.output, &separator, 1)
        states += width_of(printer.kinds[i])
    printer.output.data[printer.output.size - 1] = b"\n"
    return 0


cdef inline int append_figure(Buffer output, uint8_t kind, const Number* state, Value null) except -1 nogil:
    cdef Wide figure = figure_of(kind, state)
    if figure == NO_FIGURE:
        return append(output, null.text, null.length)
    cdef uint8_t* end = print_figure(room(output, LONGEST_FIGURE), figure, places_of(kind))
    output.size = end - output.data
    return 0


cdef inline int append_csv_text(Buffer output, Value text) except -1 nogil:
    cdef uint8_t* to = room(output, 2 * text.length + 4)
    cdef size_t i
    # Semicolons too: where they are the list separator, a cell could otherwise start after one.
    cdef bint quoted = holds(text, b",") or holds(text, QUOTE) or holds(text, b";")
    to[0] = QUOTE
    to += quoted
    to[0] = b"'"
    to += is_formula(text.text, text.text + text.length)
    for i in range(text.length):
        to[0] = to[1] = text.text[i]
        to += 1 + (text.text[i] == QUOTE)
    to[0] = QUOTE
    output.size = to + quoted - output.data
    return 0


cdef bint is_formula(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Whether a spreadsheet would compute it. Numbers and a lone sign are safe."""
    cdef size_t digits = 0, points = 0
    if at == end or not memchr(b"=+-@", at[0], 4):
        return False
    if at[0] == b"=" or at[0] == b"@":
        return True
    if at + 1 == end:
        return False
    at += 1
    while at < end and (is_digit(at[0]) or at[0] == b"."):
        digits, points, at = digits + is_digit(at[0]), points + (at[0] == b"."), at + 1
    if end - at >= 2 and at[0] | 32 == b"e":
        at += 1 + (end - at >= 3 and (at[1] == b"-" or at[1] == b"+"))
        while at < end and is_digit(at[0]):
            at += 1
    return at < end or digits == 0 or points > 1


cdef inline int append_json_text(Buffer output, Value text) except -1 nogil:
    cdef uint8_t* to = room(output, 6 * <size_t>text.length + 2)
    cdef uint8_t byte
    cdef size_t i
    to[0], to = QUOTE, to + 1
    for i in range(text.length):
        byte = text.text[i]
        if byte < 32:
            memcpy(to, b"\\u00", 4)
            to[4], to[5], to = HEX[byte >> 4], HEX[byte & 15], to + 6
        else:
            to[0] = b"\\"
            to += byte == QUOTE or byte == b"\\"
            to[0], to = byte, to + 1
    to[0] = QUOTE
    output.size = to + 1 - output.data
    return 0


cdef inline int append_arrow_text(Buffer ends, Buffer texts, Value text) except -1 nogil:
    cdef int32_t end = 0
    if ends.size == 0:
        append(ends, &end, 4)
    append(texts, text.text, text.length)
    if texts.size >> 31:
        raise OverflowError("a column of a row group may hold at most 2 GiB")
    end = texts.size
    return append(ends, &end, 4)


cdef inline int append_bit(Buffer bits, size_t number, bint bit) except -1 nogil:
    if number % 8 == 0:
        append(bits, b"\0", 1)
    bits.data[number // 8] |= bit << number % 8
    return 0
