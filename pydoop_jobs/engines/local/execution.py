"""Moves bytes between local files and the mappers, combiners and reducers."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from pydoop_jobs.compiler.binder import Binder
from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.engines.local.context import Counters, LocalContext
from pydoop_jobs.engines.local.feeding import Feeder, FileSource
from pydoop_jobs.engines.local.shuffle import MapOutput
from pydoop_jobs.engines.local.workers import Workers
from pydoop_jobs.engines.protocol import Emit
from pydoop_jobs.mapreduce.factory import classes_for
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.storage.protocol import Piece
from pydoop_jobs.storage.scratch import Scratch

Folders = Mapping[bytes, str | Scratch]  # where tasks write: a path, or files with no name
Mapped = tuple[MapOutput, Counters, Folders]


class Order(NamedTuple):
    stage: Stage
    settings: Mapping[str, str]
    folders: Folders
    threads: int
    shares: list[list[Piece]]  # of the input
    mappers_for_a_share: int  # which take turns at it
    reducers: int


def execute(order: Order, emit: Emit, show_bytes_read: Callable[[int], None]) -> Counters:
    if order.stage.host is None:
        return _Execution(order, emit, show_bytes_read).run(Workers.in_threads)
    counters, records, folders = order.stage.host.call(_execute_in_the_host, order)
    _absorb(order.folders, folders)
    for key in sorted(records.keys()):
        for value in records.take_values(key):
            emit(key, value)
    return counters


def _execute_in_the_host(order: Order) -> tuple[Counters, MapOutput, Folders]:
    records = MapOutput(order.stage.memory // 8, None)
    run_mappers = Workers.in_processes if order.stage.has_classes else Workers.in_threads
    return _Execution(order, records.add, lambda _: None).run(run_mappers), records, order.folders


def _absorb(folders: Folders, copies: Folders) -> None:
    """Another process wrote to copies of the folders."""
    for key, folder in folders.items():
        if isinstance(folder, Scratch) and isinstance(copy := copies[key], Scratch):
            folder.absorb(copy)


class _Execution:
    def __init__(self, order: Order, emit: Emit, show_bytes_read: Callable[[int], None]) -> None:
        self._order, self._stage, self._folders, self._emit = order, order.stage, order.folders, emit
        self._classes = classes_for(order.stage)
        self._sources: list[FileSource] = []
        self._workers = Workers(
            order.threads, lambda: show_bytes_read(sum(s.bytes_read for s in self._sources))
        )
        self._lock = threading.Lock()
        self._counters: Counters = {}

    def run(self, run_mappers: Callable[[Workers, list[Callable[[], Mapped]]], list[Mapped]]) -> Counters:
        binder, outputs = Binder(self._stage), []
        feeders = [Feeder(pieces, binder) for pieces in self._order.shares] * self._order.mappers_for_a_share
        tasks: list[Callable[[], Mapped]] = [partial(self._map, *numbered) for numbered in enumerate(feeders)]
        for output, counters, folders in run_mappers(self._workers, tasks):
            outputs.append(output)
            self._count(counters)
            _absorb(self._folders, folders)
        keys = sorted(set().union(*(output.keys() for output in outputs)))
        waiting = iter([(key, chain(*(output.take_values(key) for output in outputs))) for key in keys])
        if self._classes.reducer is None:
            for key, values in waiting:
                for value in values:
                    self._emit(key, value)
        else:
            self._workers.in_threads([partial(self._reduce, n, waiting) for n in range(self._order.reducers)])
        return self._counters

    def _map(self, number: int, feeder: Feeder) -> Mapped:
        output = MapOutput(self._stage.memory * 3 // 8, self._combine if self._classes.combiner else None)
        self._sources.append(source := FileSource())
        with ExitStack() as files:
            context = self._context(self._writing(f"m-{number:05}", files, output.add))
            mapper = self._classes.mapper(context)
            feeder.feed(source, partial(context.map, mapper))
            mapper.close()
        return output, context.counters, self._folders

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
        return LocalContext(self._stage, self._order.settings, emit, self._workers.stop_if_cancelled)

    def _writing(self, task: str, stack: ExitStack, otherwise: Emit) -> Emit:
        """Text goes straight to the task's files."""
        files: dict[bytes, BinaryIO] = {}

        def emit(key: bytes, value: bytes) -> None:
            if key not in self._folders:
                return otherwise(key, value)
            if key not in files:
                name = f"{key.decode()}-{task}{FORMATS[self._stage.format].ending if key == PART else ''}"
                folder = self._folders[key]
                files[key] = stack.enter_context(
                    folder.create(name) if isinstance(folder, Scratch) else open(f"{folder}/{name}", "wb")  # noqa: SIM115
                )
            files[key].write(value)

        return emit

    def _collect(self, key: bytes, value: bytes) -> None:
        with self._lock:
            self._emit(key, value)

    def _count(self, counters: Counters) -> None:
        with self._lock:
            for counter, amount in counters.items():
                self._counters[counter] = self._counters.get(counter, 0) + amount
