"""Shares a container's memory between the JVM's heap and Python, within what the cluster allows."""

from collections.abc import Mapping
from typing import NamedTuple

from pydoop_jobs.engines.hadoop import jvm
from pydoop_jobs.engines.hadoop.scheduler import Scheduler
from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.options import number_setting

USUAL_MB = 1024
SORT = "mapreduce.task.io.sort.mb"
_LEAST_MB, _LEAST_FOR_PYTHON_MB = 512, 64
_HEAP_SHARE, _PYTHON_SHARE, _REST = 0.34, 0.36, 0.3  # the rest is the JVM's own, and the interpreter's
_HEAP_BESIDE_SORTING_MB = 96
_OLD_GENERATION = 2 / 3  # of the heap; the sort buffer is one array, and must fit there


class Role(NamedTuple):
    """The names of its settings."""

    size: str
    options: str
    cores: str


MAP, REDUCE = (
    Role(f"mapreduce.{kind}.memory.mb", f"mapreduce.{kind}.java.opts", f"mapreduce.{kind}.cpu.vcores")
    for kind in ("map", "reduce")
)
MASTER = Role(
    *(f"yarn.app.mapreduce.am.{name}" for name in ("resource.mb", "command-opts", "resource.cpu-vcores"))
)


class Container(NamedTuple):
    size_mb: int
    heap_mb: int
    python_mb: int


def for_tasks(
    role: Role, fixed: Mapping[str, str], scheduler: Scheduler, sorts: bool, wanted_mb: int = USUAL_MB
) -> Container:
    """`fixed` holds what is not ours to choose: the user's -D, and the site's final settings."""
    sorting = number_setting(fixed, SORT) if sorts else None
    fixed_heap = jvm.heap_mb(fixed.get(role.options, ""))
    needed = fixed_heap or (int(sorting / _OLD_GENERATION) + _HEAP_BESIDE_SORTING_MB if sorting else 0)
    size = _size(role, fixed, scheduler, max(wanted_mb, needed + int(USUAL_MB * (1 - _HEAP_SHARE))))
    heap = fixed_heap or max(needed, int(size * _HEAP_SHARE))
    python = min(int(size * _PYTHON_SHARE), size - heap - int(min(size, USUAL_MB) * _REST))
    if python < _LEAST_FOR_PYTHON_MB and not fixed_heap:
        raise UsageError(
            f"{SORT} is {sorting}, which leaves no room for Python in a container of {size:,} MB. "
            f"Lower it, or allow {role.size} to be {needed + _LEAST_MB:,} or more"
        )
    return Container(size, heap, max(python, _LEAST_FOR_PYTHON_MB))


def for_all_tasks(
    fixed: Mapping[str, str], scheduler: Scheduler, sorts: bool, in_the_master: bool
) -> dict[Role, Container]:
    """With the master's only if tasks will run there: Hadoop wants it as large as each of theirs."""
    chosen = {
        MAP: for_tasks(MAP, fixed, scheduler, sorts),
        REDUCE: for_tasks(REDUCE, fixed, scheduler, False),
    }
    largest = max(container.size_mb for container in chosen.values())
    if in_the_master and _size(MASTER, fixed, scheduler, largest) >= largest:
        chosen[MASTER] = for_tasks(MASTER, fixed, scheduler, sorts, largest)
    return chosen


def for_master(fixed: Mapping[str, str], scheduler: Scheduler, wanted_mb: int) -> Container:
    """One that runs no tasks."""
    fixed_heap = jvm.heap_mb(fixed.get(MASTER.options, "")) or 0
    size = _size(MASTER, fixed, scheduler, max(wanted_mb, int(fixed_heap / (1 - _REST))))
    return Container(size, int(size * (1 - _REST)), 0)


def _size(role: Role, fixed: Mapping[str, str], scheduler: Scheduler, wanted_mb: int) -> int:
    size = number_setting(fixed, role.size, _LEAST_MB) or max(
        _LEAST_MB, scheduler.fitting(wanted_mb, _LEAST_MB)
    )
    if size > scheduler.largest_mb:
        raise UsageError(
            f"{role.size} {'is' if role.size in fixed else 'must be at least'} {size:,}, but YARN's largest "
            f"container has {scheduler.largest_mb:,} MB (yarn.scheduler.maximum-allocation-mb)"
        )
    return size
