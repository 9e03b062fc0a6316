"""A result's rows as they are kept for Python. Arrow is loaded only if it is asked for."""

from typing import TYPE_CHECKING, Any, NamedTuple

from pydoop_jobs.model.question import Heading

if TYPE_CHECKING:
    import pyarrow as pa


class Records(NamedTuple):
    heading: Heading
    blocks: list[bytes]

    def rows(self) -> list[tuple[Any, ...]]:
        return [row for block in self.blocks for row in self.heading.rows_of(block)]

    def to_arrow(self) -> "pa.Table":
        from pydoop_jobs.output.arrow import table_of

        return table_of(self.heading, self.blocks)


class Figures(NamedTuple):
    """One row, of whole numbers but for the `ratios`."""

    values: dict[str, int | float | None]
    ratios: tuple[str, ...]

    def rows(self) -> list[tuple[Any, ...]]:
        return [tuple(self.values.values())]

    def to_arrow(self) -> "pa.Table":
        import pyarrow as pa

        types = [(name, pa.float64() if name in self.ratios else pa.int64()) for name in self.values]
        return pa.Table.from_pylist([self.values], pa.schema(types))
