"""Regroups blocks of bytes into chunks of whole lines, and shares a file's lines out among its pieces."""

from collections.abc import Iterable, Iterator
from itertools import chain

from fastparse.borders import RecordFinder, next_line_start, whole_lines
from pydoop_jobs.errors import InputError
from pydoop_jobs.reading.backslashes import refuse_backslash_quotes

Block = bytes | memoryview  # valid only until the next one is asked for
Chunks = Iterator[tuple[int, Block]]  # each with its offset in the text
Row = tuple[int, tuple[str, ...]]  # where it ends, and its cells

MAX_LINE = 16 << 20
BOM = b"\xef\xbb\xbf"
TITLE_LINES = 30  # the most that may stand above a header


def line_chunks(blocks: Iterable[Block], offset: int, longest: int | None = MAX_LINE) -> Chunks:
    """Only a line that straddles two blocks is copied."""
    carried, dropped = bytearray(), 0
    for block in blocks:
        if carried.endswith(b"\r") and block[:1] not in (b"", b"\n"):
            yield offset, bytes(carried)  # alone, as a hole in it would misplace the next line
            offset, dropped, carried = offset + len(carried) + dropped, 0, bytearray()
        cut = whole_lines(block)
        first = next_line_start(block, 0) if carried or not cut else 0
        carried += block[: first if cut else None]
        if longest and carried.startswith(b"\0\0"):  # a hole; the line still starts where that does
            hole = len(carried) - len(carried.lstrip(b"\0")) - 1
            del carried[:hole]
            dropped += hole
        if longest and len(carried) > longest:
            raise InputError(f"the line at byte {offset} is longer than {MAX_LINE >> 20} MiB")
        if not cut:
            continue
        if carried:
            yield offset, bytes(carried)
            offset, dropped = offset + len(carried) + dropped, 0
        if cut > first:
            yield offset, memoryview(block)[first:cut]
            offset += cut - first
        carried[:] = block[cut:]
    if carried:
        yield offset, bytes(carried)


def record_chunks(blocks: Iterable[Block], offset: int, separator: bytes) -> Chunks:
    """For CSV, where a record may hold line ends inside quotes."""
    finder, carried, in_quotes = RecordFinder(separator), b"", False
    for block in blocks:
        text = carried + block if carried else block
        cut, in_quotes = finder.measure(text)
        if finder.met_backslash:
            refuse_backslash_quotes(bytes(text), separator, offset)
        carried = bytes(text[cut:])
        if cut:
            yield offset, memoryview(text)[:cut]
            offset += cut
        if len(carried) > MAX_LINE:
            cause = ", or opens a quote that is never closed" * in_quotes
            raise InputError(f"the row at byte {offset} is longer than {MAX_LINE >> 20} MiB{cause}")
    if in_quotes:
        raise InputError(f"the row at byte {offset} opens a quote that is never closed")
    if carried:
        yield offset, carried


def lines_starting_in(blocks: Iterator[Block], at: int, start: int, end: int | None) -> Chunks:
    """The lines whose first byte is in the range. `at` is just before it, or where a line starts."""
    if at < start:  # in another piece's line, which a hole may make far longer than this piece
        for block in blocks:
            if whole_lines(block) or block[-1:] == b"\r":
                blocks, start = chain([block], blocks), at + 1
                break
            at += len(block)
            if end is not None and at >= end:
                return
    for offset, chunk in line_chunks(blocks, at):
        first = next_line_start(chunk, start - 1 - offset) if offset < start else 0
        is_last = end is not None and offset + len(chunk) >= end
        stop = len(chunk)
        if end is not None and is_last:
            stop = next_line_start(chunk, end - 1 - offset) if offset < end else 0
        if stop > first:
            yield offset + first, memoryview(chunk)[first:stop]
        if is_last:
            return
