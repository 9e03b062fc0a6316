"""The rows that a user's Pydoop classes emit: tab-separated lines, of a width that may not be known."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fastparse.records import block_of
from pydoop_jobs.errors import InputError, UsageError
from pydoop_jobs.model.question import Heading
from pydoop_jobs.output.encoders import NULL, Encoder
from pydoop_jobs.output.formats import FORMATS

if TYPE_CHECKING:
    import pyarrow as pa


def heading_for(columns: tuple[str, ...], width: int = 0) -> Heading:
    """`columns` are the job's own names, if it gives any. With no rows there is no `width`."""
    if columns and width in (0, len(columns)) and _are_names(columns):
        return Heading(columns)
    return Heading(("key", "value") if width in (0, 2) else tuple(f"col{n}" for n in range(width)))


def refuse_unless_names(columns: tuple[str, ...]) -> None:
    if not _are_names(columns):
        raise UsageError(f"the job's columns must be a list of different names, found {list(columns)}")


class OwnLines:
    """As they are kept for Python."""

    def __init__(self, columns: tuple[str, ...], texts: list[bytes]) -> None:
        self._columns, self._texts = columns, texts
        self._tabs = {line.count(b"\t") for text in texts for line in text.split(b"\n")[:-1]}
        self.heading = heading_for(columns, max(self._tabs, default=-1) + 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnLines) and b"".join(self._texts) == b"".join(other._texts)

    def rows(self) -> list[tuple[str, ...]]:
        texts = (text.decode(errors="surrogateescape") for text in self._texts)
        return [tuple(line.split("\t")) for text in texts for line in text.split("\n")[:-1]]

    def to_arrow(self) -> "pa.Table":
        from pydoop_jobs.output.arrow import table_of

        refuse_unless_names(self._columns)
        if self._tabs - {len(self._columns or self.heading.names) - 1}:
            _common_width(b"".join(self._texts), 0, self._columns, "a table")
        return table_of(self.heading, (block_of(_printable(text)) for text in self._texts))


class OwnRows:
    """As an `Encoder`, but of whole lines. Plain text takes any bytes, and rows of any width."""

    def __init__(self, columns: tuple[str, ...], form: str, null: bytes) -> None:
        self._columns, self._form, self._null = columns, form, null
        self._encoder: Encoder | None = None
        self._width = len(columns)

    def encoded(self, text: bytes) -> bytes:
        if self._form == "tsv" and self._null == NULL:
            return text
        if self._form == "tsv":
            return re.sub(rb"(?<![^\t\n])-(?=[\t\n])", lambda _: self._null, text)
        self._width = _common_width(text, self._width, self._columns, f"--format {self._form}")
        encoder = self._started()
        encoder.printer.add(block_of(_printable(text)))
        return encoder.take()

    def finish(self) -> bytes:
        return b"" if self._form == "tsv" else self._started().finish()

    def encode(self, texts: Iterable[bytes]) -> Iterator[bytes]:
        yield from map(self.encoded, filter(None, texts))
        yield self.finish()

    def _started(self) -> Encoder:
        heading = heading_for(self._columns, self._width)
        self._encoder = self._encoder or FORMATS[self._form].encoder(heading, self._null)
        return self._encoder


def _are_names(columns: tuple[str, ...]) -> bool:
    return len(set(columns) - {""}) == len(columns)


def _common_width(text: bytes, width: int, columns: tuple[str, ...], taker: str) -> int:
    """`width` is that of any earlier rows. A misfit is an InputError, as a retry could do no better."""
    width = width or len(columns)
    for line in text.split(b"\n")[:-1]:
        width = width or line.count(b"\t") + 1
        if line.count(b"\t") + 1 != width:
            model = "the job's columns" if columns else "the first"
            fields = line.decode(errors="replace").split("\t")
            raise InputError(
                f"{taker} needs rows of {width} fields, as {model}, "
                f"but the job emitted one of {len(fields)}: {fields!s:.200}"
            )
    return width


def _printable(text: bytes) -> bytes:
    """As the kernel prints them: the other formats must be UTF-8, and CSV would end a row at a CR."""
    decoded = text.decode(errors="surrogateescape")
    return re.sub("[\r\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 255:02X}", decoded).encode()
