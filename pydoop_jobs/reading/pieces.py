"""Reads a piece of an input file, whatever its compression and layout. Both engines read through here."""

from collections.abc import Generator, Iterator
from typing import NamedTuple, Protocol

from fastparse.quoting import Quoting
from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout, Syntax
from pydoop_jobs.reading.chunks import Block, Chunks, lines_starting_in, record_chunks
from pydoop_jobs.reading.probe import Probe
from pydoop_jobs.reading.schema import Expected, FileSchema
from pydoop_jobs.reading.text import Text
from pydoop_jobs.storage.protocol import BlockSource, Piece, Watcher


class Position(NamedTuple):
    """The key of a mapper's record, whose value is a chunk of whole lines."""

    file: str
    schema: FileSchema
    offset: int


class Asker(Protocol):
    """What the question decides. Either may raise InputError."""

    def choose(self, probe: Probe) -> FileSchema: ...

    def check(self, layout: Layout) -> None: ...


def read_piece(
    piece: Piece, source: BlockSource, expected: Expected, asker: Asker
) -> Generator[tuple[Position, Block], None, None]:
    """Of a file that turns out not to split, the first piece reads all and the others nothing."""
    try:
        text = Text(piece, source, expected.layouts[0].encoding)
        if piece.start == 0 or text.splits:
            probe = Probe(text, expected)
            if piece.start == 0 or probe.layout.splits:
                yield from _records(piece, text, asker.choose(probe), asker)
    except InputError as error:
        check_identity(piece, source)  # the likelier cause
        cause = str(error).removeprefix(f"{piece.path}: ")
        raise InputError(f"{piece.name}: {cause}") from None
    check_identity(piece, source)


def check_identity(piece: Piece, source: Watcher) -> None:
    """After reading, since a piece opens its file several times, and HDFS finds later blocks by the path."""
    if piece.identity and not source.is_as_listed(piece):
        raise InputError(
            f"{piece.name}: it was replaced, removed or changed while the job ran, as by rotation"
        )


def _records(piece: Piece, text: Text, schema: FileSchema, asker: Asker) -> Iterator[tuple[Position, Block]]:
    chunks = _chunks(piece, text, schema.layout)
    if schema.layout.syntax is not Syntax.W3C:
        yield from ((Position(piece.name, schema, offset), chunk) for offset, chunk in chunks)
        return
    from pydoop_jobs.reading.w3c import sections

    for layout, offset, chunk in sections(chunks, schema.layout):
        asker.check(layout)
        yield Position(piece.name, schema._replace(layout=layout), offset), chunk


def _chunks(piece: Piece, text: Text, layout: Layout) -> Chunks:
    if layout.quoting == Quoting.CSV:
        return record_chunks(text.blocks(), text.start, layout.separator)
    offset = max(text.start, piece.start - 1)
    blocks = text.stored(offset, piece.end) if piece.start > text.start else text.blocks()
    is_cut = text.splits and layout.splits and piece.end < piece.size  # the last piece may have grown
    return lines_starting_in(blocks, offset, piece.start, piece.end if is_cut else None)
