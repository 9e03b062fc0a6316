"""What `pydoop_jobs.run` returns."""

from typing import Any, NamedTuple

from pydoop_jobs.model.accounts import LineCounts


class Result(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]] | None  # None when they went to `output`
    lines: LineCounts
    counters: dict[str, dict[str, int]]
    application_ids: list[str]
    report: dict[str, Any] | None = None  # from `report`: all that report.json holds
    days: "dict[str, Result] | None" = None  # from a backfill: each day's own
