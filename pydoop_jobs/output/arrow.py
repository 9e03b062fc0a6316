"""A result's rows as Arrow's typed columns, in which a missing value is null."""

from collections.abc import Iterable

import pyarrow as pa

from fastparse.figures import PLACES, PLACES_OF_A_MEAN, Kind
from fastparse.formats import ArrowPrinter
from pydoop_jobs.model.question import Heading

_BATCH_BYTES = 8 << 20
_TYPES = {
    Kind.WHOLE: pa.int64(),
    Kind.DECIMAL: pa.decimal128(38, PLACES),
    Kind.MEAN: pa.decimal128(38, PLACES_OF_A_MEAN),
}


class Batches:
    """Rows go to its printer."""

    def __init__(self, heading: Heading) -> None:
        self.printer = ArrowPrinter(len(heading.texts), heading.kinds)
        types = [pa.string()] * len(heading.texts) + [_TYPES[Kind(kind)] for kind in heading.kinds]
        self.schema = pa.schema(zip(heading.names, types, strict=True))

    def take(self) -> pa.RecordBatch:
        """The rows since the last call, of which there must be some."""
        rows, columns = self.printer.rows, zip(self.schema.types, self.printer.take_columns(), strict=True)
        arrays = [pa.Array.from_buffers(kind, rows, list(map(pa.py_buffer, each))) for kind, each in columns]
        return pa.RecordBatch.from_arrays(arrays, schema=self.schema)


def table_of(heading: Heading, blocks: Iterable[bytes]) -> pa.Table:
    batches, taken = Batches(heading), []
    for block in blocks:
        batches.printer.add(block)
        if batches.printer.nbytes >= _BATCH_BYTES:
            taken.append(batches.take())
    if batches.printer.rows:
        taken.append(batches.take())
    return pa.Table.from_batches(taken, batches.schema)
