"""Runs each stage as a Pipes job."""

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property

from pydoop_jobs.compiler.stages import Origin, Stage
from pydoop_jobs.engines.hadoop import tuning, wire
from pydoop_jobs.engines.hadoop.application import Application, TaskFailure
from pydoop_jobs.engines.hadoop.client import FIRST_CONTACT, Client
from pydoop_jobs.engines.hadoop.contract import ERRORS, PARTIALS
from pydoop_jobs.engines.hadoop.scheduler import Scheduler
from pydoop_jobs.engines.hadoop.shipping import Luggage, as_shipped
from pydoop_jobs.engines.hadoop.waiting import WAIT, Waiting
from pydoop_jobs.engines.hadoop.zones import folder_in_a_zone
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.engines.protocol import Emit
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.hadoop_home import Hadoop
from pydoop_jobs.mapreduce.keys import NOTES
from pydoop_jobs.model.options import Options, number_setting
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.reading.block_stream import BlockStream
from pydoop_jobs.reading.pieces import check_identity
from pydoop_jobs.reading.splits import SPLIT_SIZE, Portion, Split, pack, portions
from pydoop_jobs.storage.disk import LocalStorage, local_path
from pydoop_jobs.storage.protocol import Entry, Location, Piece, root_of

CLIENT_MERGE = "pydoop.jobs.client.merge.bytes"
TASK_MEMORY = "pydoop.jobs.task.memory.bytes"
_ENCRYPTS_SHUFFLE = "mapreduce.job.encrypted-intermediate-data"
_CIPHERS = {
    _ENCRYPTS_SHUFFLE: "true",
    "mapreduce.shuffle.ssl.enabled": "true",
    "dfs.data.transfer.protection": "privacy",
}
_MOST_FOR_THE_CLIENT = 64 * MIB  # about a million groups
_PARTIALS_FOR_A_TASK = 512 * MIB


class HadoopEngine(ExitStack):
    name = "hadoop"
    client_memory = 256 * MIB

    def __init__(self, hadoop: Hadoop, options: Options, listener: Listener) -> None:
        super().__init__()
        self._options, self._listener, self._local = options, listener, LocalStorage()
        self._start_afresh()
        self.most_to_fetch = number_setting(self._given, CLIENT_MERGE) or _MOST_FOR_THE_CLIENT
        self._longest_wait = number_setting(self._given, WAIT)
        self.client = self.enter_context(Client(hadoop, self._given))
        self._is_reached = False

    def _start_afresh(self) -> None:
        self.application_ids: list[str] = []
        self.counters: dict[str, dict[str, int]] = {}
        self.settings: dict[str, str] = {}
        self._given = tuning.checked(self._options.get("settings", {}))
        self._encrypted: Location | None = None
        self._prepared: tuple[tuning.Shape, dict[str, str]] | None = None

    def forget_the_last_run(self) -> None:
        """The JVM stays. The queue is asked about again, as a backfill may last hours."""
        vars(self).pop("scheduler", None)
        for folder in filter(None, {vars(self).pop("_work", None), self._encrypted}):
            self.client.remove(folder.path)
        self._start_afresh()

    def describe(self) -> str:
        version, _, home = self.client.greeting()
        root = root_of(home) if "://" in home else "the local file system"
        return f"Engine: Hadoop {version}. Paths with no scheme are on {root}, from {home.removeprefix(root)}"

    def locate(self, path: str) -> Location:
        qualified = path if path.startswith("file:") else self.client.qualify(path)
        if qualified.startswith("file:"):
            return Location(self._local, local_path(qualified))
        self._reach(qualified)
        return Location(self.client, qualified)

    def tasks_can_write(self, location: Location) -> bool:
        return location.storage is self.client

    def confine(self, inputs: list[Entry], workshops: list[Location]) -> None:
        outputs = [entry for place in workshops if place.storage is self.client and (entry := place.status())]
        if secret := [entry for entry in (*outputs, *inputs) if entry.is_encrypted]:
            self._encrypted = folder_in_a_zone(self._work, secret)
            self._given = {_ENCRYPTS_SHUFFLE: "true", **self._given}

    def scratch(self, name: str) -> Location:
        folder = (self._encrypted or self._work) / name
        self.client.make_folder(folder.path)
        return folder

    @cached_property
    def scheduler(self) -> Scheduler:
        return self.client.scheduler()

    def room(self) -> int:
        return tuning.room(self.scheduler, self.client.site, self._given)

    def run(
        self, stage: Stage, files: list[Entry], folders: Mapping[bytes, Location], emit: Emit
    ) -> list[Entry]:
        shape, shipped = self._prepared = self._prepared or self._prepare(stage, files, folders)
        memory = number_setting(self._given, TASK_MEMORY) or shape.python_memory
        stage = as_shipped(stage.fitted(shape.work, shape.reducers, memory, prefers_parts=True))
        reads_lines = stage.origin is Origin.LINES
        splits = self._splits(files, stage, shape) if reads_lines else _splits_of_groups(files)
        results = {
            kind: self.scratch(f"{kind.decode()}-{len(self.application_ids)}") for kind in (NOTES, PARTIALS)
        }
        self._submit(stage, shape, shipped, splits, {**folders, **results})
        if reads_lines:
            notes = list(self._records(results[NOTES].entries()))
            if len(notes) != len(splits):
                raise JobError(f"only {len(notes)} of {len(splits)} map tasks accounted for their lines")
            for record in notes:
                emit(*record)
        return results[PARTIALS].entries()

    def fetch(self, files: list[Entry], emit: Emit) -> None:
        for record in self._records(files):
            emit(*record)

    def _prepare(
        self, stage: Stage, files: list[Entry], folders: Mapping[bytes, Location]
    ) -> tuple[tuning.Shape, dict[str, str]]:
        """Once: later stages keep the first one's reducers, as their records keep its buckets."""
        luggage = Luggage(stage, self._options, self.client.jar)
        site, paths = self.client.site, [file.target or file.path for file in files]
        for key in sorted(key for key, value in self._given.items() if site.final.get(key, value) != value):
            self._listener.say(f"The cluster keeps {key}={site.final[key]}, which its site files make final.")
        is_encrypted = self._encrypts(
            [*paths, self._work.path, *(folder.path for folder in folders.values())]
        )
        shape = tuning.shape(stage, files, self.scheduler, site, self._given, is_encrypted)
        self.settings = shape.settings
        return shape, luggage.ship(self._store, self._work, self._given)

    def _encrypts(self, paths: list[str]) -> bool:
        """Whether tasks may have a cipher to run, on these files or on the shuffle."""
        settings = {**self.client.site.settings, **self._given}
        systems = {root_of(path): path for path in paths if "://" in path}.values()
        return (
            self._encrypted is not None
            or any(value in settings.get(key, "").lower() for key, value in _CIPHERS.items())
            or any(self.client.call("is plain hdfs", path) == ["false"] for path in systems)
        )

    def _reach(self, path: str) -> None:
        """The first contact with the file system gives up sooner than later ones."""
        if not self._is_reached:
            self.client.status(root_of(path) + "/", FIRST_CONTACT)
            self._is_reached = True

    @cached_property
    def _store(self) -> Location:
        self._reach(self.client.greeting()[2])
        return Location(self.client, self.client.call("staging")[0]) / "pydoop-jobs"

    @cached_property
    def _work(self) -> Location:
        work = self._store / f"run-{os.urandom(8).hex()}"
        self.client.make_temporary_folder(work.path)
        return work

    def _splits(self, files: list[Entry], stage: Stage, shape: tuning.Shape) -> list[Split]:
        """Local files are copied to the cluster first."""
        copies = {f.stored_at: self._upload(f, n) for n, f in enumerate(files) if f.stored_at[0] == "/"}
        size = number_setting(self._given, SPLIT_SIZE)
        found = portions(
            files, stage.layouts, stage.work_per_byte, size or max(1, shape.work // shape.maps // 8)
        )
        for number, portion in enumerate(found):
            if copy := copies.get(portion.piece.path):
                found[number] = portion._replace(piece=portion.piece._replace(path=copy, identity=""))
        return pack(found, -(-sum(portion.work for portion in found) // size) if size else shape.maps)

    def _upload(self, file: Entry, number: int) -> str:
        copy = ((self._encrypted or self._work) / f"input/{number}").path
        try:
            self.client.write(copy, self._local.read(file.stored_at))
        except OSError as error:
            raise UsageError(f"{file.path}: cannot read it: {error.strerror}") from None
        check_identity(Piece(file.path, file.path, file.size, 0, file.size, file.identity), self._local)
        return copy

    def _submit(
        self,
        stage: Stage,
        shape: tuning.Shape,
        shipped: dict[str, str],
        splits: list[Split],
        folders: Mapping[bytes, Location],
    ) -> None:
        errors = self.scratch("errors")
        settings = {
            "mapreduce.job.name": f"pydoop-jobs {stage.name}",
            **shape.settings,
            **shipped,
            **stage.as_setting(),
        }
        settings["pydoop.jobs.ending.part"] = FORMATS[stage.format].ending
        for kind, folder in {**folders, ERRORS: errors}.items():
            settings[f"pydoop.jobs.folder.{kind.decode()}"] = base64.b64encode(folder.path.encode()).decode()
        for folder in folders.values():
            self.client.make_folder((folder / "_attempts").path)

        def attempt(chosen: Mapping[str, str]) -> Application:
            application = Application(self.client, chosen, splits, (f.path for f in folders.values()), errors)
            self.application_ids.append(application.id)
            waiting = Waiting(self.client, self._listener, chosen[tuning.UBER] == "true", self._longest_wait)
            self.client.on_outage = self._listener.say
            try:
                application.wait(self._listener, waiting)
            except BaseException:  # the job is killed only after clearing up, so that must not wait
                self.client.on_outage = None
                raise
            return application

        try:
            application = attempt(settings)
        except TaskFailure:
            if not shape.retry or self._given.get("mapreduce.map.maxattempts") == "1":
                raise
            self._listener.say(
                "A task failed inside the application master, which retries none. Trying in containers."
            )
            attempts = {f"mapreduce.{kind}.maxattempts": "2" for kind in ("map", "reduce")}
            application = attempt({**attempts, **settings, **shape.retry})
        counters = application.counters()
        self._listener.say(_describe(counters, len(splits), shape.reducers))
        for group, values in counters.items():
            totals = self.counters.setdefault(group, {})
            totals.update({name: totals.get(name, 0) + value for name, value in values.items()})
        for folder in folders.values():
            self.client.remove((folder / "_attempts").path)

    def _records(self, files: list[Entry]) -> Iterator[list[bytes]]:
        for file in files:
            stream = BlockStream.open(self.client.read(file.path))
            while record := wire.receive(stream):
                yield record


def _splits_of_groups(files: list[Entry]) -> list[Split]:
    whole = [Portion(Piece(f.path, f.path, f.size, 0, f.size), f.size, f.extents[0].hosts) for f in files]
    return pack(whole, 1 + sum(file.size for file in files) // _PARTIALS_FOR_A_TASK)


def _describe(counters: dict[str, dict[str, int]], maps: int, reducers: int) -> str:
    flat = {name: value for group in counters.values() for name, value in group.items()}
    figures = [
        f"{flat[name]:,} {label}"
        for name, label in (
            ("HDFS_BYTES_READ", "bytes read from HDFS"),
            ("bytes in", "bytes into the combiner"),
            ("MAP_OUTPUT_MATERIALIZED_BYTES", "bytes shuffled"),
            ("NUM_FAILED_MAPS", "failed map attempts"),
            ("NUM_FAILED_REDUCES", "failed reduce attempts"),
        )
        if flat.get(name)
    ]
    return f"Counters: {', '.join([f'{maps:,} maps', f'{reducers:,} reducers', *figures])}"
