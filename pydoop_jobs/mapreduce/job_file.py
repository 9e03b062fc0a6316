"""Finds what a user's file defines. This runs in the job's own process."""

import os
from collections.abc import Iterable
from typing import Any, SupportsIndex

from fastparse.aggregates import Aggregate
from pydoop_jobs import per_line
from pydoop_jobs.compiler.stages import Script
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.user_code import load_script, pydoop_classes
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.measures import Measure
from pydoop_jobs.model.names import Name, Type


def job_in(script: Script, layout: Layout | None, ip_table: str) -> tuple[Job | None, bool]:
    """The job that it declares, or else None and whether its Pydoop classes have a reducer."""
    name = script.path
    per_line.use(layout, ip_table)  # the file may call them as it loads
    module, classes = load_script(script), pydoop_classes(script)
    declared = [
        value for value in vars(module).values() if isinstance(value, Job) and value not in JOBS.values()
    ]
    if len(declared) + ("Mapper" in classes) != 1:
        raise UsageError(f"{name} must define one Job, or else a Pydoop Mapper")
    if declared:
        return Job(*_plain(declared[0])), False
    if "Combiner" in classes and "Reducer" not in classes:
        raise UsageError(f"{name} has a Combiner but no Reducer")
    return None, "Reducer" in classes


def _plain(value: Any) -> Any:
    """Without the file's own classes, such as an enum of column names, which only this process knows."""
    if isinstance(value, str | os.PathLike):
        return "".join(os.fspath(value))
    if isinstance(value, Iterable):
        parts = tuple(map(_plain, value))
        return type(value)(*parts) if type(value) in (Measure, Name) else parts
    if isinstance(value, SupportsIndex):
        return int(value)
    is_aggregate = isinstance(value, type) and issubclass(value, Aggregate)
    return value if value is None or is_aggregate or type(value) in (float, Type) else str(value)
