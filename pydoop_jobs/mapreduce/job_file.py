"""Finds what a user's file defines. This runs in the job's own process."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, SupportsIndex

from fastparse.aggregates import Aggregate
from pydoop_jobs import per_line
from pydoop_jobs.compiler.stages import Script
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.user_code import load_script, pydoop_classes
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.functions import Function, with_their_sources
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.measures import Measure
from pydoop_jobs.model.names import Name, Type


class Contents(NamedTuple):
    job: Job | None  # if it declares one
    has_reducer: bool  # among its Pydoop classes
    functions: tuple[Function, ...]
    columns: tuple[str, ...] = ()  # of what its classes emit


def contents_of(script: Script, is_job: bool, layout: Layout | None, ip_table: str) -> Contents:
    name = script.path
    per_line.use(layout, ip_table)  # the file may call them as it loads
    functions = _plain(functions_in(script).values())
    if not is_job:
        if not functions:
            raise UsageError(f"{name} has no function that is marked with @dimension")
        return Contents(None, False, functions)
    declared, classes = _jobs_in(script), pydoop_classes(script)
    if len(declared) + ("Mapper" in classes) != 1:
        raise UsageError(f"{name} must define one Job, or else a Pydoop Mapper")
    if declared:
        return Contents(Job(*_plain(declared[0])), False, functions)
    if "Combiner" in classes and "Reducer" not in classes:
        raise UsageError(f"{name} has a Combiner but no Reducer")
    return Contents(None, "Reducer" in classes, functions, _columns_in(script))


def _columns_in(script: Script) -> tuple[str, ...]:
    """The file may use the name for something else."""
    columns = vars(load_script(script)).get("columns")
    if isinstance(columns, list | tuple) and all(isinstance(each, str) for each in columns):
        return tuple(map("".join, columns))
    return ()


def functions_in(script: Script) -> dict[str, Function]:
    """Those that it defines or imports, and those that only its job holds."""
    named = (value for value in vars(load_script(script)).values() if isinstance(value, Function))
    return {each.name: each for each in with_their_sources([*named, *_held_by(_jobs_in(script))]).values()}


def _jobs_in(script: Script) -> list[Job]:
    values = vars(load_script(script)).values()
    return [value for value in values if isinstance(value, Job) and value not in JOBS.values()]


def _held_by(value: object) -> Iterator[Function]:
    if isinstance(value, Function):
        yield value
    elif isinstance(value, Collection) and not isinstance(value, str):
        for part in value:
            yield from _held_by(part)


def _plain(value: Any) -> Any:
    """Without the file's own classes, such as an enum of column names, which only this process knows."""
    if isinstance(value, str | os.PathLike):
        return "".join(os.fspath(value))
    if isinstance(value, Function):
        return Function(value.name, _plain(value.source), None)
    if isinstance(value, Iterable):
        parts = tuple(map(_plain, value))
        return type(value)(*parts) if type(value) in (Measure, Name) else parts
    if isinstance(value, SupportsIndex):
        return int(value)
    is_aggregate = isinstance(value, type) and issubclass(value, Aggregate)
    if value is None or is_aggregate or type(value) in (float, Type):
        return value
    return None if callable(value) else str(value)
