"""Parquet with the same rows as the text form, one row group at a time."""

import io

from pyarrow import parquet

from pydoop_jobs.model.question import Heading
from pydoop_jobs.output.arrow import Batches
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
    def __init__(self, heading: Heading) -> None:
        self._batches, self._outlet = Batches(heading), _Outlet()
        super().__init__(self._batches.printer)
        self._writer = parquet.ParquetWriter(self._outlet, self._batches.schema, **_READ_EVERYWHERE)

    def take(self) -> bytes:
        if self._batches.printer.nbytes >= _ROW_GROUP_BYTES:
            self._writer.write_batch(self._batches.take())
        return self._outlet.take()

    def finish(self) -> bytes:
        if self._batches.printer.rows:
            self._writer.write_batch(self._batches.take())
        self._writer.close()
        return self._outlet.take()
