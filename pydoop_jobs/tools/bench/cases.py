"""What to time, and how often."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from pydoop_jobs.compiler.vocabulary import parts_of
from pydoop_jobs.layouts.layout import name_key
from pydoop_jobs.layouts.loading import load_layout
from pydoop_jobs.model.catalog import JOBS, measures_named
from pydoop_jobs.model.names import as_name
from pydoop_jobs.model.options import Options
from pydoop_jobs.report.tables import TABLES

WITHOUT_INPUT = ("lookup", "startup")
NAMES = (*JOBS, "report", *WITHOUT_INPUT)


def is_job(word: str) -> bool:
    return word in NAMES or word.endswith(".py")


def track_columns(name: str) -> list[str]:
    """With each field of the track log as colN, which is all that the rivals know of its layout."""
    layout = load_layout("track")
    numbered = ((part, layout.field_number(part)) for part in parts_of(layout, name))
    return [name_key(part) if number is None else f"col{number}" for part, number in numbered]


class Case(NamedTuple):
    """A job, and its options as they were typed."""

    job: str
    by: str | None = None
    measure: str | None = None
    where: tuple[str, ...] = ()
    functions: str | None = None  # the file after --dimensions
    files: str | None = None

    def __str__(self) -> str:
        return shlex.join(self.arguments())

    @property
    def is_own(self) -> bool:
        return self.job.endswith(".py")

    def arguments(self) -> list[str]:
        given = [("--by", self.by), ("--measure", self.measure), *(("--where", one) for one in self.where)]
        given += [("--dimensions", self.functions), ("--files", self.files)]
        return [self.job, *(word for flag, value in given if value is not None for word in (flag, value))]

    def options(self) -> Options:
        """Those that shape the question."""
        options = Options(where=self.where)
        if self.by:
            options["by"] = [self.by]
        if self.measure is not None:
            options["measure"] = [self.measure]
        return options

    def dimensions(self, of_web_log: bool = False) -> list[str]:
        names = [as_name(name).text for name in JOBS[self.job].by] if self.by is None else self.by.split(",")
        if of_web_log:
            return ["city" if name == "area" else name_key(name) for name in names if name != "none"]
        return [column for name in names if name != "none" for column in track_columns(name)]

    @property
    def tables(self) -> list[str]:
        """The folders under the output that hold the answer."""
        return list(TABLES) if self.job == "report" else [""]

    @property
    def value_columns(self) -> int:
        """How many columns follow the key in a line of the answer."""
        if self.measure:
            return len(list(measures_named([self.measure])))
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
    baseline: Case | None
    settings: Mapping[str, str]
    our_settings: Mapping[str, str]
    tuned_settings: Mapping[str, str]


def or_else(runs: int | None, default: int) -> int:
    return default if runs is None else runs
