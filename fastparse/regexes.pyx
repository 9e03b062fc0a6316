"""Regular expressions, by RE2, whose time is linear in the text.

google-re2's own `search` costs a microsecond and takes the GIL, so this calls the C++ function beneath it.
pyproject.toml allows only the versions whose wheels are known to export that.
"""
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

import os

from re2 import _re2

from fastparse.base cimport PRESENT, Value
from fastparse.columns cimport Column
from fastparse.conditions cimport Predicate
from fastparse.lines cimport Lines
from fastparse.memo cimport Memo

cdef extern from *:
    ctypedef unsigned char Boolean "_Bool"

cdef struct StringView:  # as libstdc++ has it
    size_t length
    const uint8_t* text

ctypedef Boolean (*PartialMatch)(StringView text, const void* regex, const void* groups, int count) noexcept nogil

cdef bytes library_path = os.fsencode(_re2.__file__)
cdef PartialMatch partial_match = <PartialMatch>dlsym(
    dlopen(library_path, RTLD_LAZY),
    b"_ZN3re23RE213PartialMatchNESt17basic_string_viewIcSt11char_traitsIcEERKS0_PKPKNS0_3ArgEi",
)
if partial_match == NULL:
    raise ImportError(f"{_re2.__file__} is not a build of google-re2 that pydoop-jobs can use")


def compiled(bytes pattern not None):
    options = _re2.RE2.Options()
    options.log_errors, options.never_capture = False, True
    regex = _re2.RE2(pattern, options)
    if not regex.ok():
        raise ValueError(regex.error().decode(errors="replace"))
    return regex


cdef class Regex(Predicate):
    """The `pattern` is found in the value."""

    cdef object owner
    cdef const void* regex
    cdef Memo memo

    def __init__(self, Column source not None, bytes pattern not None, Memo memo not None):
        self.source, self.owner, self.memo = source, compiled(pattern), memo
        self.regex = (<void**>(<PyObject*>self.owner + 1))[0]  # where pybind11 keeps its C++ object

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i, line
        cdef Value value
        self.memo.make_room(0)
        for i in range(self.memo.recall(lines.count, self.numbers)):
            line = self.memo.new[i]
            value = self.source.values[line]
            self.numbers[line] = partial_match(StringView(value.length, value.text), self.regex, NULL, 0)
            self.memo.learn(line, self.numbers[line])
        for i in range(lines.count):
            self.holds[i] = self.numbers[i] & (self.source.values[i].state == PRESENT)
        return 0
