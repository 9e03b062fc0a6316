"""Encoders turn blocks of a result's records into a file format, a block at a time."""

from collections.abc import Iterable, Iterator

from fastparse.formats import CsvPrinter, JsonPrinter, Printer, TsvPrinter
from fastparse.records import record_of
from pydoop_jobs.model.question import Heading

NULL = b"-"  # how a missing value prints, unless --null says otherwise


class Encoder:
    """Rows go to its printer, in blocks or straight from a scan."""

    def __init__(self, printer: Printer) -> None:
        self.printer = printer

    def take(self) -> bytes:
        """What is ready to be written."""
        return self.printer.take()

    def finish(self) -> bytes:
        return self.take()

    def encode(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.printer.add(block)
            yield self.take()
        yield self.finish()


def tsv(heading: Heading, null: bytes = NULL) -> Encoder:
    return Encoder(TsvPrinter(len(heading.texts), heading.kinds, null))


class Csv(Encoder):
    def __init__(self, heading: Heading, null: bytes = NULL) -> None:
        super().__init__(CsvPrinter(len(heading.texts), heading.kinds, null))
        names = CsvPrinter(len(heading.names))
        names.add(record_of("\t".join(name.replace("\t", " ") for name in heading.names).encode()))
        self._header = names.take()

    def take(self) -> bytes:
        header, self._header = self._header, b""
        return header + super().take()


class Json(Encoder):
    def __init__(self, heading: Heading, null: bytes = NULL) -> None:
        import json

        names = [json.dumps(name, ensure_ascii=False).encode() for name in heading.names]
        openings = [(b", %s: " if number else b",\n{%s: ") % name for number, name in enumerate(names)]
        super().__init__(JsonPrinter(len(heading.texts), heading.kinds, openings, null))
        self._has_rows = False

    def take(self) -> bytes:
        text = super().take()
        if text and not self._has_rows:
            text, self._has_rows = b"[" + text[1:], True
        return text

    def finish(self) -> bytes:
        return self.take() + (b"\n]\n" if self._has_rows else b"[]\n")
