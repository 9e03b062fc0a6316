"""Reads a piece of an input file, whatever its compression and layout. Both engines read through here."""

from collections.abc import Generator, Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from fastparse.quoting import Quoting
from pydoop_jobs.errors import InputError
from pydoop_jobs.layout import Layout
from pydoop_jobs.plan import Plan
from pydoop_jobs.reading import compression
from pydoop_jobs.reading.block_stream import BlockStream
from pydoop_jobs.reading.chunks import BOM, Block, line_chunks, lines_starting_in, record_chunks
from pydoop_jobs.reading.sniffing import HEAD, sniff

BLOCK = 1 << 20


class Piece(NamedTuple):
    path: str
    name: str  # as the user knows it
    size: int  # of the file, when it was listed
    start: int
    end: int


class Position(NamedTuple):
    """The key of a mapper's record, whose value is a chunk of whole lines."""

    file: str
    layout: Layout
    body_start: int  # where titles and the header end
    offset: int


class Source(Protocol):
    def blocks(self, path: str, start: int, stop: int) -> Iterator[Block]:
        """The file from `start` to its end, in the sizes that `block_ranges` gives."""


def block_ranges(start: int, stop: int) -> Iterator[tuple[int, int]]:
    """(offset, length) without end. They start small again at `stop`, as a reader then needs only one more line."""
    while True:
        length = min(BLOCK, stop - start if start < stop else max(HEAD // 4, start - stop))
        yield start, length
        start += length


def read_piece(piece: Piece, source: Source, plan: Plan) -> Generator[tuple[Position, Block], None, None]:
    try:
        yield from _read(piece, source, plan)
    except InputError as error:
        raise InputError(f"{piece.name}: {error}") from None


def _read(piece: Piece, source: Source, plan: Plan) -> Iterator[tuple[Position, Block]]:
    """A compressed or CSV file cannot be entered midway: its first piece reads it all, and the others nothing."""
    raw_head, raw = _peek(_stored(piece, source, 0, HEAD if piece.start else piece.end))
    is_compressed = compression.detect(piece.name, raw_head) is not None
    if is_compressed and piece.start:
        return
    head, offset, blocks = _text(piece.name, raw_head, raw)
    if kind := compression.foreign_format(head):
        raise InputError(f"expected lines of text, found {kind}")

    def records(separator: bytes) -> Iterator[Block]:
        _, start, again = _text(piece.name, *_peek(_stored(piece, source, 0, piece.size)))
        return (chunk for _, chunk in record_chunks(again, start, separator))

    if piece.start and all(layout.quoting == Quoting.CSV for layout in plan.layouts):
        return
    layout, body_start, settle = sniff(head[offset:], plan)
    if layout.quoting == Quoting.CSV:
        if piece.start:
            return
        if settle:
            layout = settle(records(layout.separator))
            _, offset, blocks = _text(piece.name, *_peek(_stored(piece, source, 0, piece.size)))
        chunks = record_chunks(blocks, offset, layout.separator)
    else:
        if piece.start > offset:
            offset = piece.start - 1
            blocks = _stored(piece, source, offset, piece.end)
        end = None if is_compressed or piece.end >= piece.size else piece.end  # the file may have grown
        chunks = lines_starting_in(line_chunks(blocks, offset), piece.start, end)
    body_start += len(BOM) * head.startswith(BOM)
    for offset, chunk in chunks:
        yield Position(piece.name, layout, body_start, offset), chunk


def _stored(piece: Piece, source: Source, start: int, stop: int) -> Iterator[Block]:
    for block in source.blocks(piece.path, start, stop):
        start += len(block)
        yield block
    if start < piece.size:
        raise InputError(f"it shrank from {piece.size:,} bytes while the job ran")


def _text(name: str, head: bytes, blocks: Iterator[Block]) -> tuple[bytes, int, Iterator[Block]]:
    """The text's head, the length of its BOM, and the text after the BOM."""
    if codec := compression.detect(name, head):
        head, blocks = _peek(compression.decompress(codec, BlockStream.open(blocks)))
    if not head.startswith(BOM):
        return head, 0, blocks
    return head, len(BOM), chain([next(blocks)[len(BOM) :]], blocks)


def _peek(blocks: Iterator[Block]) -> tuple[bytes, Iterator[Block]]:
    """The first HEAD bytes, and all the blocks still to be read, the first of them holding that head."""
    first: Block = b""
    for block in blocks:
        first = block if not first and len(block) >= HEAD else b"".join((first, block))
        if len(first) >= HEAD:
            break
    return bytes(first[:HEAD]), chain([first], blocks)
