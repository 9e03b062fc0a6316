"""What to time, and how often."""

from collections.abc import Mapping
from typing import NamedTuple

from pydoop_jobs.compiler.vocabulary import parts_of
from pydoop_jobs.layouts.layout import name_key
from pydoop_jobs.layouts.loading import load_layout
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.names import as_name
from pydoop_jobs.report.tables import TABLES

WITHOUT_INPUT = ("lookup", "startup")
NAMES = (*JOBS, "report", *WITHOUT_INPUT)


class Case(NamedTuple):
    job: str
    by: str | None = None  # as typed after --by

    def __str__(self) -> str:
        return " ".join(self.arguments())

    def arguments(self) -> list[str]:
        return [self.job, *(["--by", self.by] if self.by else [])]

    def dimensions(self, of_web_log: bool = False) -> list[str]:
        """With each field of the track log as colN, which is all that the rivals know of its layout."""
        names = [as_name(name).text for name in JOBS[self.job].by] if self.by is None else self.by.split(",")
        if of_web_log:
            return ["city" if name == "area" else name_key(name) for name in names if name != "none"]
        layout = load_layout("track")
        parts = [part for name in names if name != "none" for part in parts_of(layout, name)]
        numbers = map(layout.field_number, parts)
        return [name_key(part) if n is None else f"col{n}" for part, n in zip(parts, numbers, strict=True)]

    @property
    def tables(self) -> list[str]:
        """The folders under the output that hold the answer."""
        return list(TABLES) if self.job == "report" else [""]

    @property
    def value_columns(self) -> int:
        """How many columns follow the key in a line of the answer."""
        if self.job in JOBS:
            return sum(len(measure.columns) for measure in JOBS[self.job].measures)
        return 3 if self.job == "lookup" else 1

    @property
    def headline(self) -> str:
        return "query_seconds" if self.job == "lookup" else "wall_seconds"


class Rules(NamedTuple):
    """None stands for the engine's default."""

    runs: int | None
    usual_runs: int | None
    floor_runs: int | None
    warms_up: bool
    against: str | None
    settings: Mapping[str, str]
    our_settings: Mapping[str, str]
    tuned_settings: Mapping[str, str]


def or_else(runs: int | None, default: int) -> int:
    return default if runs is None else runs
