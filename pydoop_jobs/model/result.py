"""What `pydoop_jobs.run` returns."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.accounts import LineCounts

if TYPE_CHECKING:
    import pyarrow as pa


class Body(Protocol):
    """A result's rows, in whatever form they came."""

    def rows(self) -> list[tuple[Any, ...]]: ...

    def to_arrow(self) -> "pa.Table": ...


class Result:
    def __init__(
        self,
        columns: list[str],
        body: Body | None,
        lines: LineCounts,
        counters: dict[str, dict[str, int]],
        application_ids: list[str],
        report: dict[str, Any] | None = None,
        days: "dict[str, Result] | None" = None,
    ) -> None:
        self.columns, self.lines, self.counters = columns, lines, counters
        self.application_ids, self._body = application_ids, body
        self.report = report  # from `report`: all that report.json holds
        self.days = days  # from a backfill: each day's own

    @cached_property
    def rows(self) -> list[tuple[Any, ...]] | None:
        """None when they went to `output`."""
        return None if self._body is None else self._body.rows()

    def to_arrow(self) -> "pa.Table":
        return self._table

    @cached_property
    def _table(self) -> "pa.Table":
        if self._body is None:
            raise UsageError("this result's rows went to `output`: read that folder, or run without it")
        return self._body.to_arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    def _parts(self) -> tuple[Any, ...]:
        return (
            self.columns,
            self._body,
            self.lines,
            self.counters,
            self.application_ids,
            self.report,
            self.days,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, self._parts()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._parts() == other._parts()

    def __repr__(self) -> str:
        return f"<Result of {', '.join(self.columns)}: {self.lines}>"

    # `pandas.DataFrame` ignores Arrow's protocol, and takes typed columns only from a dict. But DuckDB
    # refuses a real dict of anything but NumPy arrays. So this one is a dict to `isinstance` alone.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return dict

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def keys(self) -> list[str]:
        return list(self.columns)

    def values(self) -> list["pa.ChunkedArray"]:
        return list(self._table.columns)

    def items(self) -> list[tuple[str, "pa.ChunkedArray"]]:
        """Polars reads these."""
        return list(zip(self.columns, self.values(), strict=True))

    def __getitem__(self, name: str) -> Any:
        """pandas reads these. It cannot divide Arrow's widest decimals, so figures get NumPy's types."""
        column, pandas = dict(self.items())[name], sys.modules.get("pandas")
        if pandas is None:
            return column
        stays_arrow = column.type == "string" or (column.type == "int64" and column.null_count)
        return column.to_pandas(types_mapper=pandas.ArrowDtype if stays_arrow else None)
