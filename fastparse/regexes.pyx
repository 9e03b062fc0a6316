"""Regular expressions, by RE2, whose time is linear in the text.

google-re2's own `search` costs a microsecond and takes the GIL, so this calls the C++ function beneath it.
pyproject.toml allows only the versions whose wheels are known to export that.
"""
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint32_t
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

import os

from re2 import _re2

from fastparse.base cimport BATCH, PRESENT, Value, append
from fastparse.columns cimport Column
from fastparse.conditions cimport Predicate
from fastparse.lines cimport Lines
from fastparse.memo cimport Memo
from fastparse.search cimport fp_first_likeness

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


cdef const void* inner(regex):
    return (<void**>(<PyObject*>regex + 1))[0]  # where pybind11 keeps its C++ object


def found_among(bytes pattern not None, texts):
    cdef bytes text
    regex = compiled(pattern)
    return {text for text in texts if partial_match(StringView(len(text), text), inner(regex), NULL, 0)}


cdef class Regex(Predicate):
    """The `pattern` is found in the value. If there are `words`, it is sought only where one may be, in any case."""

    cdef object owner
    cdef const void* regex
    cdef Memo memo
    cdef tuple words

    def __init__(self, Column source not None, bytes pattern not None, words, Memo memo not None):
        cdef bytes word
        cdef Value value
        self.source, self.owner, self.words, self.memo = source, compiled(pattern), tuple(words), memo
        self.regex = inner(self.owner)
        for word in self.words:
            if not word:
                raise ValueError("a word is empty")
            value = Value(word, len(word), PRESENT)
            append(self.spare, &value, sizeof(Value))

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef uint32_t chosen[BATCH]
        cdef size_t i, j, count = 0, words = self.spare.size // sizeof(Value)
        cdef const Value* values = self.source.values
        cdef bint may_match
        for i in range(lines.count):
            may_match = words == 0
            for j in range(words):
                may_match |= may_hold(values[i], (<Value*>self.spare.data)[j])
            chosen[count], self.numbers[i] = i, 0
            count += may_match & (values[i].state == PRESENT)
        self.memo.make_room(0)
        for i in range(self.memo.recall(values, chosen, count, self.numbers)):
            j = chosen[i]
            self.numbers[j] = partial_match(StringView(values[j].length, values[j].text), self.regex, NULL, 0)
            self.memo.learn(j, self.numbers[j])
        for i in range(lines.count):
            self.holds[i] = self.numbers[i]
        return 0


cdef inline bint may_hold(Value value, Value word) noexcept nogil:
    cdef size_t at = 0
    cdef unsigned step = 64
    while (at + word.length <= value.length) & (step == 64):
        step = fp_first_likeness(value.text + at, word.text, word.length, 32)
        at += step
    return at + word.length <= value.length
