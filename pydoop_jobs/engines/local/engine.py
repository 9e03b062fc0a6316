"""Decides how many threads, buckets and pieces a local run gets."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import cast

from pydoop_jobs.compiler.stages import Destination, Stage
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.engines.local.execution import Folders, Order, execute
from pydoop_jobs.engines.protocol import Emit
from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.options import Options, number_setting
from pydoop_jobs.model.sizes import MIB, parse_size
from pydoop_jobs.reading.splits import SPLIT_SIZE, pack, portions, total_work
from pydoop_jobs.storage.disk import LocalStorage, local_path
from pydoop_jobs.storage.protocol import Entry, Location, Storage
from pydoop_jobs.storage.scratch import Scratch

_INTERPRETER = 45 * MIB  # and all that no task accounts for, such as what a finished thread has freed
_LEAST_FOR_A_TASK = 32 * MIB
_WORK_FOR_A_THREAD = 4 * MIB
_LARGEST_PIECE = 64 * MIB
_WORK_FOR_A_PART = 2048 * MIB


class LocalEngine(ExitStack):
    name = "local"
    most_to_fetch = 0

    def __init__(self, options: Options, listener: Listener) -> None:
        super().__init__()
        self.application_ids: list[str] = []
        self.counters: dict[str, dict[str, int]] = {}
        self.settings = dict(options.get("settings", {}))
        self._listener, self._storage = listener, LocalStorage()
        self._cores = len(os.sched_getaffinity(0))
        self._memory = parse_size(options.get("memory", "1G")) - _INTERPRETER
        if self._memory < 16 * MIB:
            raise UsageError("--memory must be 64M or more")
        self.client_memory = self._memory // 4

    def describe(self) -> str:
        return f"Engine: local, {self._cores} cores. Paths with no scheme are local, from {os.getcwd()}"

    def forget_the_last_run(self) -> None:
        self.close()
        self.counters = {}

    def locate(self, path: str) -> Location:
        if path.startswith("hdfs://"):
            from pydoop_jobs.storage.hdfs import locate

            return locate(path)
        if re.match(r"(?!file:)\w+://", path):
            raise UsageError(f"the local engine reads local files and hdfs://, not {path}")
        return Location(self._storage, local_path(path))

    def tasks_can_write(self, location: Location) -> bool:
        return location.storage is self._storage

    def confine(self, inputs: list[Entry], workshops: list[Location]) -> None:
        """Scratch files have no name, so nobody else can open them."""

    def scratch(self, name: str) -> Location:
        return Location(cast(Storage, self.enter_context(closing(Scratch()))), name)

    def run(
        self, stage: Stage, files: list[Entry], folders: Mapping[bytes, Location], emit: Emit
    ) -> list[Entry]:
        """Reducers are in the client's own process, so no groups are left in files."""
        work = total_work(files, stage.work_per_byte)
        piece_size = number_setting(self.settings, SPLIT_SIZE)
        by_work = work // min(_WORK_FOR_A_THREAD, piece_size or work)
        threads = max(1, min(self._cores, self._memory // _LEAST_FOR_A_TASK, by_work))
        most_work = piece_size or min(_LARGEST_PIECE, work // threads // 8 + MIB)
        found = portions(files, stage.layouts, stage.work_per_byte, most_work)
        if stage.destination is Destination.PARTS:  # which keep the input's order, or one reducer's
            count = threads * (1 if stage.host else 1 + work // threads // _WORK_FOR_A_PART)
            shares, mappers, reducers = [split.pieces for split in pack(found, count)], 1, 1
        else:
            found.sort(key=lambda portion: -(portion.work // (2 * _LARGEST_PIECE)))  # long ones first
            shares, mappers, reducers = [[portion.piece for portion in found]], threads, threads
        # Several buckets for each reducer, so that they end together.
        stage = stage.fitted(work, 4 * reducers - 3, self._memory // threads, prefers_parts=False)
        places: Folders = {
            key: folder.storage if isinstance(folder.storage, Scratch) else folder.path
            for key, folder in folders.items()
        }
        order = Order(stage, self.settings, places, threads, shares, mappers, reducers)
        size = sum(file.size for file in files) or 1
        counters = execute(order, emit, lambda read: self._listener.progress(read / size, "read"))
        for (group, name), amount in counters.items():
            self.counters.setdefault(group, {})[name] = amount
        return []

    def fetch(self, files: list[Entry], emit: Emit) -> None:
        pass
