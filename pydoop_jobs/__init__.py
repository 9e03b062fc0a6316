"""Web-log MapReduce jobs on Pydoop. Importing this package also makes `pydoop` importable."""

import os
import sys

TYPE_CHECKING = False  # importing it from `typing` would take longer than all else here
if TYPE_CHECKING:
    from pydoop_jobs.api import run
    from pydoop_jobs.errors import InputError, JobError, UsageError
    from pydoop_jobs.model.functions import dimension
    from pydoop_jobs.model.job import Job
    from pydoop_jobs.model.measures import average, count, distinct, maximum, minimum, rows, total
    from pydoop_jobs.model.result import Result
    from pydoop_jobs.per_line import locate, split

__version__ = "0.6.0"
__all__ = [
    "InputError",
    "Job",
    "JobError",
    "Result",
    "UsageError",
    "average",
    "count",
    "dimension",
    "distinct",
    "locate",
    "maximum",
    "minimum",
    "rows",
    "run",
    "split",
    "total",
]

# Last on the path, so that a program's own Pydoop is not displaced.
sys.path.append(os.path.join(os.path.dirname(__file__), "_bundled"))


def __getattr__(name: str) -> object:
    """Loaded on first use: tasks and tools start sooner without them."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = ("errors", "model.functions", "model.measures", "model.job", "per_line", "api")
    modules = (import_module(f"{__name__}.{module}") for module in homes)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
