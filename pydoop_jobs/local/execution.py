"""Moves bytes between local files and the mappers, combiners and reducers."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, nullcontext, redirect_stdout
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from pydoop_jobs.engine import Outcome
from pydoop_jobs.local.context import Counters, Emit, LocalContext
from pydoop_jobs.local.feeding import Feeder, FileSource
from pydoop_jobs.local.shuffle import MapOutput
from pydoop_jobs.local.workers import Workers
from pydoop_jobs.mapreduce.factory import classes_for
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.mapreduce.spill import Spill
from pydoop_jobs.output.encoders import FORMATS
from pydoop_jobs.plan import Plan
from pydoop_jobs.storage import Location


class Execution:
    def __init__(
        self,
        plan: Plan,
        settings: Mapping[str, str],
        folders: Mapping[bytes, Location],
        threads: int,
        show_bytes_read: Callable[[int], None],
    ) -> None:
        self._plan, self._folders, self._threads = plan, folders, threads
        self._settings = {**settings, **plan.as_setting()}
        self._classes = classes_for(plan)
        self._sources: list[FileSource] = []
        self._workers = Workers(threads, lambda: show_bytes_read(sum(s.bytes_read for s in self._sources)))
        self._outcome = Outcome(plan, plan.memory * threads // 4)
        self._lock = threading.Lock()
        self.counters: Counters = {}

    def run(self, feeders: list[Feeder]) -> Outcome:
        is_script, combine = self._plan.script is not None, self._combine if self._classes.combiner else None
        outputs = [
            MapOutput(self._plan.memory * 3 // 8, combine, Spill() if is_script else None) for _ in feeders
        ]
        tasks = [partial(self._map, number, feeder, outputs[number]) for number, feeder in enumerate(feeders)]
        results = (self._workers.in_processes if is_script else self._workers.in_threads)(tasks)
        for output, (counters, places) in zip(outputs, results, strict=True):
            self._count(counters)
            if output.spill:
                output.spill.places = places
        keys = sorted(set().union(*(output.keys() for output in outputs)))
        waiting = iter([(key, chain(*(output.take_values(key) for output in outputs))) for key in keys])
        if self._classes.reducer is None:
            for key, values in waiting:
                for value in values:
                    self._outcome.add(key, value)
            return self._outcome
        # A user's reducer is one task, so that its output is in order of key.
        with redirect_stdout(sys.stderr) if is_script else nullcontext():
            count = 1 if is_script else self._threads
            self._workers.in_threads([partial(self._reduce, number, waiting) for number in range(count)])
        return self._outcome

    def _map(self, number: int, feeder: Feeder, output: MapOutput) -> tuple[Counters, Any]:
        self._sources.append(source := FileSource())
        with ExitStack() as files:
            context = self._context(self._writing(f"m-{number:05}", files, output.add))
            mapper = self._classes.mapper(context)
            feeder.feed(source, partial(context.map, mapper))
            mapper.close()
        if self._plan.script:
            output.set_aside()  # the file outlives this process
        return context.counters, output.spill and output.spill.places

    def _combine(self, held: dict[bytes, list[bytes]], emit: Emit) -> None:
        assert self._classes.combiner
        context = self._context(emit)
        combiner = self._classes.combiner(context)
        for key in sorted(held):
            context.reduce(combiner, key, held.pop(key))
        combiner.close()
        self._count(context.counters)

    def _reduce(self, number: int, waiting: Iterator[tuple[bytes, Any]]) -> None:
        assert self._classes.reducer
        with ExitStack() as files:
            context = self._context(self._writing(f"r-{number:05}", files, self._collect))
            reducer = self._classes.reducer(context)
            for key, values in waiting:
                context.reduce(reducer, key, values)
            reducer.close()
        self._count(context.counters)

    def _context(self, emit: Emit) -> LocalContext:
        return LocalContext(self._settings, emit, self._workers.stop_if_cancelled)

    def _writing(self, task: str, stack: ExitStack, otherwise: Emit) -> Emit:
        """Text goes straight to the task's files."""
        files: dict[bytes, BinaryIO] = {}

        def emit(key: bytes, value: bytes) -> None:
            if key not in self._folders:
                return otherwise(key, value)
            if key not in files:
                name = f"{key.decode()}-{task}{FORMATS[self._plan.format] if key == PART else ''}"
                files[key] = stack.enter_context(open((self._folders[key] / name).path, "wb"))  # noqa: SIM115
            files[key].write(value)

        return emit

    def _collect(self, key: bytes, value: bytes) -> None:
        with self._lock:
            self._outcome.add(key, value)

    def _count(self, counters: Counters) -> None:
        with self._lock:
            for counter, amount in counters.items():
                self.counters[counter] = self.counters.get(counter, 0) + amount
