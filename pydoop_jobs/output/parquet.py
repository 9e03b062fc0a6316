"""Parquet with the same rows as the text form, one row group at a time."""

import io

import pyarrow as pa
from pyarrow import parquet

from fastparse.formats import ArrowPrinter
from pydoop_jobs.model.question import Heading
from pydoop_jobs.output.encoders import Encoder

_ROW_GROUP_BYTES = 24 << 20
# Impala 3 refuses a later format, its RLE_DICTIONARY and its pages, and 3.0 any other codec but gzip.
_READ_EVERYWHERE = {"version": "1.0", "data_page_version": "1.0", "compression": "snappy"}


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self.written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        written, self.written = self.written, []
        return b"".join(written)


class Parquet(Encoder):
    printer: ArrowPrinter

    def __init__(self, heading: Heading) -> None:
        super().__init__(ArrowPrinter(len(heading.texts), len(heading.figures)))
        types = [pa.string()] * len(heading.texts) + [pa.int64()] * len(heading.figures)
        self._schema, self._outlet = pa.schema(zip(heading.names, types, strict=True)), _Outlet()
        self._writer = parquet.ParquetWriter(self._outlet, self._schema, **_READ_EVERYWHERE)

    def take(self) -> bytes:
        if self.printer.nbytes >= _ROW_GROUP_BYTES:
            self._write_row_group()
        return self._outlet.take()

    def finish(self) -> bytes:
        if self.printer.rows:
            self._write_row_group()
        self._writer.close()
        return self._outlet.take()

    def _write_row_group(self) -> None:
        rows, arrays = self.printer.rows, []
        for kind, buffers in zip(self._schema.types, self.printer.take_columns(), strict=True):
            all_present = [None] if kind == pa.string() else []
            arrays.append(pa.Array.from_buffers(kind, rows, [*all_present, *map(pa.py_buffer, buffers)]))
        self._writer.write_table(pa.Table.from_arrays(arrays, schema=self._schema))
