"""Splits single lines into Python strings, for mappers that work a line at a time."""
from libc.stdint cimport uint8_t

from fastparse.base cimport BATCH, PRESENT, Borrowed, Buffer, Value, scratch
from fastparse.lines cimport Lines
from fastparse.text cimport make_printable


cdef class Splitter:
    cdef Lines lines
    cdef Buffer spare

    def __init__(self, Lines lines not None):
        self.lines, self.spare = lines, Buffer()

    def __call__(self, line):
        """The values of the first line in `line` as jobs print them, with None for a missing one."""
        cdef Borrowed held = Borrowed(line.encode(errors="surrogateescape") if isinstance(line, str) else line)
        cdef Value values[BATCH]
        cdef Value* value = values
        self.lines.open(<uint8_t*>held.view.buf, held.view.len, 0)
        if not self.lines.next_batch():
            return [None]
        cdef uint8_t* spare = scratch(self.spare, 3 * self.lines.bytes)
        cdef list fields = []
        for number in range(self.lines.lines[0].fields):
            self.lines.field(number, values)
            make_printable(value, 1, self.lines.quoting, spare)
            fields.append((<char*>value.text)[: value.length].decode() if value.state == PRESENT else None)
        return fields
