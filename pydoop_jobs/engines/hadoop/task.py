"""A task on a worker: connects our classes to Hadoop through Pydoop."""

import json
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NoReturn

from pydoop.mapreduce import api, connections, pipes

from pydoop_jobs import __version__
from pydoop_jobs.compiler.binder import Binder
from pydoop_jobs.compiler.stages import Origin, Stage, stage_from
from pydoop_jobs.engines.hadoop import wire
from pydoop_jobs.engines.hadoop.contract import INPUT_ERROR, PARTIALS, VERSION
from pydoop_jobs.engines.hadoop.ring import RingSource
from pydoop_jobs.errors import InputError, JobError
from pydoop_jobs.mapreduce.factory import classes_for
from pydoop_jobs.mapreduce.keys import NOTES, PART, REJECTS, bucket_of
from pydoop_jobs.reading.block_stream import BlockStream
from pydoop_jobs.storage.protocol import Piece

_HAS_SAID_WHY = 3  # an exit status that launcher.sh knows


class ChunkReader(api.RecordReader):
    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self._pieces = [Piece(*piece) for piece in json.loads(context.get_input_split(raw=True)[4:])]
        self._size = sum(piece.end - piece.start for piece in self._pieces) or 1
        self._source = RingSource()
        self._records = self._read(context)

    def _read(self, context: api.Context) -> Iterator[Any]:
        binder = Binder(context.stage)
        for piece in self._pieces:
            yield from binder.read(piece, self._source)

    def next(self) -> Any:
        return next(self._records)

    def get_progress(self) -> float:
        return min(1.0, self._source.bytes_read / self._size)


class PartialsReader(ChunkReader):
    """For a stage whose input is the blocks that the reducers of the one before emitted."""

    def _read(self, context: api.Context) -> Iterator[Any]:
        for piece in self._pieces:
            stream = BlockStream.open(self._source.blocks(piece.path, 0, piece.size))
            yield from iter(lambda: wire.receive(stream), None)  # noqa: B023


class BucketPartitioner(api.Partitioner):
    def partition(self, key: bytes, reducers: int) -> int:
        if bucket := bucket_of(key):
            return bucket.number % reducers
        return int(self.context.get_task_partition()) % reducers if key == REJECTS else 0


class _Factory(pipes.Factory):
    """The classes depend on the stage, which arrives only once the task is connected."""

    def __init__(self) -> None:
        super().__init__(None, partitioner_class=BucketPartitioner)

    def choose(self, context: api.Context) -> None:
        if context.job_conf[VERSION] != __version__:
            raise JobError(
                f"the client has pydoop-jobs {context.job_conf[VERSION]}, but {sys.prefix} has {__version__}"
            )
        self.mclass, self.cclass, self.rclass = classes_for(context.stage)
        self.rrclass = ChunkReader if context.stage.origin is Origin.LINES else PartialsReader

    def create_record_reader(self, context: api.Context) -> Any:
        self.choose(context)
        return super().create_record_reader(context)

    def create_partitioner(self, context: api.Context) -> Any:
        return super().create_partitioner(context) if self.rclass else None

    def create_reducer(self, context: api.Context) -> Any:
        self.choose(context)
        return super().create_reducer(context)


class _Context(pipes.TaskContext):
    is_done = False

    @cached_property
    def stage(self) -> Stage:
        return stage_from(self.job_conf)

    def close(self) -> None:
        super().close()
        self.is_done = True

    def emit(self, key: bytes, value: bytes) -> None:
        """A last task's key names a file. Text goes in as it is; blocks keep their key and their bounds."""
        if key not in (PART, REJECTS) and (self.task_type == "r" or not self.nred):
            key, value = NOTES if key == NOTES else PARTIALS, wire.pack(key, value)
        super().emit(key, value)


def main() -> NoReturn:
    for name in ("mapreduce.pipes.command.port", "hadoop.pipes.shared.secret.location"):
        os.environ[name] = os.environ.get(name) or os.environ[name.replace(".", "_")]  # as from Hadoop 3.5
    raw = {"raw_keys": True, "raw_values": True, "private_encoding": False, "auto_serialize": False}
    # The connection is left open on an error: once it closes, Java looks for the cause.
    connection = connections.get_connection(context := _Context(_Factory(), **raw), **raw)
    try:
        for _ in connection.downlink:
            pass
        if not context.is_done:
            raise JobError("the task stopped before the end of its input")
    except BaseException as error:
        _say_why(error)
        os._exit(_HAS_SAID_WHY)
    sys.stdout.flush()
    os._exit(0)


def _say_why(error: BaseException) -> None:
    import traceback

    if isinstance(error, InputError):
        print(f"\n{INPUT_ERROR}{json.dumps(str(error))}", file=sys.stderr)
    elif isinstance(error, JobError):
        print(error, file=sys.stderr)
    else:
        traceback.print_exception(error)
    sys.stderr.flush()
