"""Loads a user's job file, and gives its Pydoop classes their context."""

import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType
from typing import Any, NoReturn

from pydoop.mapreduce import api

from fastparse.splitter import Fields
from pydoop_jobs.compiler.stages import Script
from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.mapreduce.own_files import settle

_MODULE = "pydoop_jobs_script"
_CLASSES = ("Mapper", "Combiner", "Reducer")
_NOT_THE_USERS = ("pydoop_jobs.", "fastparse.", "contextlib")
_IF_ABSENT = {
    FileNotFoundError: "A file that the job opens is given with --files, and opened by its bare name.",
    ModuleNotFoundError: "Give a module of your own with --files, and a library with --task-archive.",
}
_refusal = ""  # the first; a process that runs the user's classes serves one run


@lru_cache(maxsize=1)
def load_script(script: Script) -> ModuleType:
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # registered, so that its classes can be pickled
    module.__file__ = settle(script)
    lines = script.source.decode(errors="replace").splitlines(keepends=True)
    linecache.cache[script.path] = len(script.source), None, lines, script.path  # workers have no such file
    try:
        exec(compile(script.source, script.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load {script.path}:\n{user_traceback(error)}") from None
    return module


def pydoop_classes(script: Script) -> dict[str, type]:
    """The file's Mapper, Combiner and Reducer. One that only serves as another's base class is left out."""
    module = load_script(script)
    kinds: dict[str, list[type]] = {}
    for candidate in {c for c in vars(module).values() if isinstance(c, type) and c.__module__ == _MODULE}:
        if kind := _kind(candidate):
            kinds.setdefault(kind, []).append(candidate)
    classes = {}
    for kind in _CLASSES:  # one from another module counts under its kind's name
        named = vars(module).get(kind)
        if isinstance(named, type) and named.__module__ not in (_MODULE, api.__name__) and _kind(named):
            classes[kind] = named
    for kind, found in kinds.items():
        leaves = [c for c in found if not any(other is not c and issubclass(other, c) for other in found)]
        if kind not in _CLASSES:
            raise UsageError(f"{script.path}: a {kind} of your own is not supported")
        if len(leaves) > 1:
            names = ", ".join(sorted(c.__name__ for c in leaves))
            raise UsageError(f"{script.path} has more than one {kind}: {names}")
        classes[kind] = leaves[0]
    return classes


def _kind(candidate: type) -> str | None:
    """Pydoop lets a combiner derive from a reducer and the reverse, so between those two the name decides."""
    if issubclass(candidate, api.Reducer):
        for kind in ("Combiner", "Reducer"):
            if candidate.__name__.endswith(kind):
                return kind
    kinds = ("Combiner", "Reducer", "Mapper", "Partitioner", "RecordReader", "RecordWriter")
    return next((kind for kind in kinds if issubclass(candidate, getattr(api, kind))), None)


class UserContext:
    """What Pydoop's context offers, with plain attributes for its properties: they are read per line."""

    def __init__(self, task: api.Context, emit: Callable[[Any, Any], None]) -> None:
        self.emit = emit
        self.key: Any = None
        self.value: Any = None
        self.values: Iterator[Any] = iter(())
        self.file = ""
        self.fields = Fields(None, refuse_outside_map)
        self.job_conf, self.progress, self.set_status = task.job_conf, task.progress, task.set_status
        self.get_counter, self.increment_counter = lru_cache(None)(task.get_counter), task.increment_counter

    @property
    def input_split(self) -> api.FileSplit:
        return api.FileSplit(self.file, None, None)

    def get_input_split(self) -> api.FileSplit:
        return self.input_split

    def get_job_conf(self) -> Any:
        return self.job_conf

    def get_input_key(self) -> Any:
        return self.key

    def get_input_value(self) -> Any:
        return self.value

    def get_input_values(self) -> Iterator[Any]:
        return self.values


def refuse(message: str) -> NoReturn:
    """Ends the run even if the user's code catches this, as `blamed_on` raises it again."""
    global _refusal
    _refusal = _refusal or message
    raise InputError(_refusal)


def repeat_any_refusal() -> None:
    if _refusal:
        raise InputError(_refusal) from None


def refuse_outside_map(name: object) -> NoReturn:
    refuse(
        f"context.fields[{name!r}] was read outside map(). It is a view of the mapper's current line, so "
        "keep or emit the values that close(), a combiner or a reducer needs"
    )


@contextmanager
def blamed_on(job: str, reading: UserContext | None = None) -> Iterator[None]:
    """Turn whatever the user's code raises, `sys.exit()` and StopIteration too, into a failure of the job."""
    try:
        yield
    except JobError:
        raise
    except (Exception, SystemExit) as error:
        where = f" on {reading.file}, byte {reading.key}" if reading else ""
        raise JobError(f"{job} failed{where}:\n{user_traceback(error)}") from None
    finally:
        repeat_any_refusal()


def user_traceback(error: BaseException) -> str:
    """From the user's first frame on."""
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_NOT_THE_USERS):
        frames = frames.tb_next
    causes = error, error.__cause__, error.__context__
    hints = [hint for kind, hint in _IF_ABSENT.items() if any(isinstance(each, kind) for each in causes)]
    return "".join([*traceback.format_exception(type(error), error, frames), *hints[:1]]).rstrip()
