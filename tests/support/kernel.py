"""Runs a question through the kernel alone. It needs no more than cross_arch.sh provides."""

import ctypes
import mmap
from contextlib import contextmanager

from fastparse.records import Merge, sort_block
from fastparse.sinks import Printing
from pydoop_jobs.compiler.aggregation import GROUPS
from pydoop_jobs.compiler.planner import plan_jobs
from pydoop_jobs.compiler.reading_options import layout_name, layouts_named
from pydoop_jobs.compiler.scan import Scan
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.reading.schema import Expected
from support import reference


def stage_of(job, **options):
    """The first stage of a built-in job."""
    layouts = tuple(layouts_named(layout_name(JOBS[job].layout, options), options))
    layouts = (layouts[0], layouts[-1])[: 1 + (job == "daily" and len(layouts) > 1)]
    return plan_jobs(job, [JOBS[job]], Expected(layouts), options)[0]


class Scanning:
    def __init__(self, stage, layout):
        [self._aggregation] = stage.aggregations()
        self._tables, self._encoder = self._aggregation.new_tables(), FORMATS["tsv"].encoder(stage.heading)
        self._scan = Scan(stage.bind(layout), self._sink)
        self.scanner = self._scan.scanner

    def _sink(self, _, place, key, *inputs):
        if not self._tables:
            return Printing(self._encoder.printer, key)
        return self._aggregation.sink(self._tables, place, key, *inputs)

    def finish(self):
        """The result's lines, and the accounts."""
        self._scan.account_for("", accounts := Accounts())
        states, groups = self._aggregation.states, self._tables.pop(GROUPS, self._aggregation.new_table())
        for store, pairs in self._tables.items():
            self._aggregation.finish(store, pairs, groups)
        runs = [[sort_block(block, states.width)] for block in groups.drain(3)]
        return b"".join(self._encoder.encode(Merge(runs, states, 100))), accounts.lines


def scanned(question, text, **options):
    stage = stage_of(question.job, **question.options(), **options)
    scanning = Scanning(stage, stage.layouts[0])
    scanning.scanner.scan(text)
    rows, lines = scanning.finish()
    return rows.decode().split("\n")[:-1], lines._asdict()


def check(question, text, reading=reference.TRACK, **options):
    """A reader drops the BOM and marks titles before the kernel sees them, so this text must have neither."""
    rows, lines = reference.answer(question, bytes(text), layout=reading)
    assert scanned(question, text, **options) == (rows if lines["counted"] else [], lines), question


@contextmanager
def fenced(text, at_end=True):
    """A view of `text` that touches a page which cannot be read."""
    page, protect = mmap.PAGESIZE, ctypes.CDLL(None).mprotect
    room = (len(text) // page + 1) * page
    memory = mmap.mmap(-1, room + 2 * page)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for fence in (0, page + room):
        assert protect(ctypes.c_void_p(address + fence), ctypes.c_size_t(page), 0) == 0
    start = page + (room - len(text)) * at_end
    memory[start : start + len(text)] = text
    yield memoryview(memory)[start : start + len(text)]
