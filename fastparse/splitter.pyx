"""Splits lines into Python strings, for mappers that work a line at a time and for a file's first rows."""
from libc.stdint cimport uint8_t, uint32_t

from fastparse.base cimport COUNTED, INVALID, PRESENT, Borrowed, Buffer, Objects, Value, scratch
from fastparse.columns cimport Column
from fastparse.lines cimport Fault, Lines
from fastparse.text cimport make_printable

cdef uint32_t ALL = 0xFFFFFFFFU


cdef class Splitter:
    cdef Lines lines
    cdef Buffer spare
    cdef list numbers

    def __init__(self, Lines lines not None, keys=()):
        """`keys` are those of the fields that are wanted, for lines that have none by number."""
        self.lines, self.spare = lines, Buffer()
        self.numbers = [lines.want(key) for key in keys]

    def faults(self, bytes text not None):
        """For each line, None if it has its shape, or else the complaint and the value."""
        cdef size_t i
        cdef const Fault* fault
        cdef list found = []
        self.lines.open(text, len(text), 0)
        while self.lines.next_batch():
            for i in range(self.lines.count):
                fault = &self.lines.faults[i]
                is_faulty = self.lines.has_faults and fault.verdict != COUNTED
                found.append((<str>fault.complaint, fault.value.text[: fault.value.length]) if is_faulty else None)
        return found

    def __call__(self, line):
        """The values of the first line in `line` as jobs print them, with None for a missing one."""
        cdef Borrowed held = Borrowed(line.encode(errors="surrogateescape") if isinstance(line, str) else line)
        self.lines.open(<uint8_t*>held.view.buf, held.view.len, 0)
        return self.values(0, ALL, None) if self.lines.next_batch() else [None]

    def widths(self, bytes text not None):
        """The numbers of fields that its lines have."""
        cdef size_t i
        cdef set found = set()
        self.lines.open(text, len(text), 0)
        while self.lines.next_batch():
            for i in range(self.lines.count):
                found.add(self.lines.lines[i].fields)
        return found

    def rows(self, bytes text not None, size_t most, uint32_t fields=ALL):
        """For the first lines that hold something: where each ends, and its values, "" for a missing one."""
        cdef size_t i
        cdef list found = [], cells
        self.lines.open(text, len(text), 0)
        while self.lines.next_batch():
            for i in range(self.lines.count):
                if any(cells := self.values(i, fields, "")):
                    found.append((self.lines.window_offset + self.lines.lines[i].end + 1, tuple(cells)))
                if <size_t>len(found) == most:
                    return found
        return found

    cdef list values(self, size_t line, uint32_t most, missing):
        cdef uint8_t* spare = scratch(self.spare, 3 * self.lines.bytes)
        cdef uint32_t number
        cdef Value value
        cdef list values = []
        for number in range(min(most, len(self.numbers) or self.lines.lines[line].fields)):
            value = self.lines.field_of_line(line, self.numbers[number] if self.numbers else number)
            make_printable(&value, 1, self.lines.quoting, spare)
            values.append((<char*>value.text)[: value.length].decode() if value.state == PRESENT else missing)
        return values


cdef class Fields:
    """The values of the line in `context.value`, by name. Only those that are asked for are worked out.

    `learn` is given a name that is not yet known, and calls `use`.
    """

    cdef object context, learn, line
    cdef bytes encoded  # which `lines` points into
    cdef Lines lines
    cdef dict recipes

    def __init__(self, context, learn):
        self.context, self.learn, self.recipes = context, learn, {}

    def use(self, Lines lines, dict recipes not None):
        """Each name's columns are attached to `lines`, and come after those that they are made of."""
        self.lines, self.line = lines, None
        self.recipes = {name: Objects(columns, Column) for name, columns in recipes.items()}

    def get(self, name, default=None):
        return default if (value := self[name]) is None else value

    def __contains__(self, name):
        return self[name] is not None

    def __getitem__(self, name):
        cdef size_t i
        cdef Value value
        cdef Objects columns = self.recipes.get(name) if isinstance(name, str) else None
        if columns is None:
            self.learn(name)
            columns = self.recipes[name]
        line = self.context.value
        if line is not self.line or line is None:
            self.line, self.encoded = None, (<str?>line).encode("utf-8", "surrogateescape")
            self.lines.open(self.encoded, len(self.encoded), 0)
            if not self.lines.next_batch():
                return None
            self.line = line
        for i in range(columns.count):
            (<Column>columns.items[i]).fill(self.lines)
            if (<Column>columns.items[i]).values[0].state == INVALID:
                (<Column>columns.items[i]).object_to(0)  # a user's function may have raised
        value = (<Column>columns.items[columns.count - 1]).values[0]
        return (<char*>value.text)[: value.length].decode() if value.state == PRESENT else None
