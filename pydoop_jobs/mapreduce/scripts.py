"""Runs a user's own Pydoop classes, a line and a key at a time, inside our mapper and reducer."""

import os
import pickle
from collections.abc import Iterable
from itertools import chain, groupby
from operator import itemgetter
from typing import Any
from zlib import crc32

from pydoop.mapreduce import api

from fastparse.borders import RecordFinder
from fastparse.columns import Column
from fastparse.quoting import Quoting
from fastparse.records import record_of, sort_block
from fastparse.sinks import Listing, Sink
from pydoop_jobs import per_line
from pydoop_jobs.compiler.stages import Partition, Stage
from pydoop_jobs.layouts.layout import Syntax
from pydoop_jobs.mapreduce.equality import SortKeys
from pydoop_jobs.mapreduce.grouping import Records, with_equal_keys_together
from pydoop_jobs.mapreduce.keys import Bucket
from pydoop_jobs.mapreduce.mapper import LogMapper
from pydoop_jobs.mapreduce.named_fields import NamedFields
from pydoop_jobs.mapreduce.part_writer import PartWriter
from pydoop_jobs.mapreduce.reducer import BucketReducer
from pydoop_jobs.mapreduce.user_code import UserContext, blamed_on, pydoop_classes
from pydoop_jobs.model.accounts import tallies_of
from pydoop_jobs.model.sightings import Sightings
from pydoop_jobs.reading.pieces import Position

_PLAIN_STORE, _OPAQUE_STORE = range(2)
_VALUES_IN_A_RECORD = 1000
_ROOM_FOR_A_VALUE = 400  # bytes, a guess for a small key and value in a dictionary of lists


def _classes(stage: Stage) -> dict[str, type]:
    assert stage.script
    per_line.use(stage.layouts[0], stage.ip_table)
    return pydoop_classes(stage.script)


class ScriptMapper(LogMapper):
    """The kernel's scan chooses the lines, if there are filters."""

    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        classes = _classes(self.stage)
        self._part = PartWriter(context, self.stage)
        self._held: dict[Any, list[Any]] = {}
        self._room = self._full_room = self.stage.memory // 4 // _ROOM_FOR_A_VALUE
        self._sort_keys = SortKeys()
        self._blocks = [bytearray() for _ in range(self.stage.buckets)]
        self._opaque, self._opaque_keys = bytearray(), bytearray()
        is_last = self.stage.partition is Partition.NONE
        self._map_context = UserContext(context, self._part.write if is_last else self._hold)
        self._listing, self._named = Listing(), NamedFields(self.stage, self._map_context, self.accounts)
        self._combine_context = UserContext(context, lambda key, value: self._add_record(key, [value]))
        with blamed_on(self.stage.name):
            self._mapper = classes["Mapper"](self._map_context)
            self._combiner = classes["Combiner"](self._combine_context) if "Combiner" in classes else None

    def map(self, context: api.Context) -> None:
        position, user = context.key, self._map_context
        per_line.use(position.schema.layout, self.stage.ip_table)
        if self.stage.questions:
            super().map(context)
            lines = self._listing.drain(context.value, position.offset)
        else:
            lines = self._every_line(position, bytes(context.value))
        user.file = position.file
        with self._named.reading(position), blamed_on(self.stage.name, user):
            for user.key, user.value in lines:
                self._mapper.map(user)
                context.progress()

    def _start_file(self, position: Position) -> None:
        super()._start_file(position)
        self._listing.lines = self._scan.scanner.lines

    def _sink(self, question: int, place: int, key: Column, *inputs: Column) -> Sink:
        return self._listing

    def _every_line(self, position: Position, text: bytes) -> list[tuple[int, str]]:
        """With no filter nothing is rejected, so any text can be read."""
        (layout, body_start, _), offset, found = position.schema, position.offset, []
        is_csv = layout.quoting == Quoting.CSV
        lines = RecordFinder(layout.separator).records(text) if is_csv else text.splitlines(True)
        directive = b"#" if layout.syntax is Syntax.W3C else b"\n"
        for line in lines:
            value = line.lstrip(b"\0").rstrip(b"\r\n")
            if value and not (value.isspace() or offset < body_start or value.startswith(directive)):
                found.append((offset, value.decode(errors="surrogateescape")))
            offset += len(line)
        self.accounts.add_file(position.file, tallies_of(len(found), len(lines) - len(found)))
        self.accounts.add_sightings(Sightings({layout.name: position.file}))
        return found

    def close(self) -> None:
        with blamed_on(self.stage.name):
            self._mapper.close()
            self._combine()
            if self._combiner:
                self._combiner.close()
        self._emit_blocks()
        self._part.close()
        self._named.account()
        super().close()

    def _hold(self, key: Any, value: Any) -> None:
        # A copy of anything mutable, since the mapper may go on changing it.
        self._held.setdefault(key, []).append(
            value if type(value) in (int, str, float) else pickle.loads(pickle.dumps(value))
        )
        self._room -= 1 + (len(value) // _ROOM_FOR_A_VALUE if isinstance(value, str | bytes) else 0)
        if self._room < 0:
            self._combine()
            self._emit_blocks()

    def _combine(self) -> None:
        held, self._held, self._room = self._held, {}, self._full_room
        for key, values in held.items():
            if self._combiner:
                self._combine_context.key, self._combine_context.values = key, iter(values)
                self._combiner.reduce(self._combine_context)
                self.context.progress()
                continue
            for first in range(0, len(values), _VALUES_IN_A_RECORD):
                self._add_record(key, values[first : first + _VALUES_IN_A_RECORD])

    def _add_record(self, key: Any, values: list[Any]) -> None:
        order = self._sort_keys.of(key)
        # The random bytes keep equal records from being merged into one.
        record = record_of(order + pickle.dumps((key, values), 4) + os.urandom(16))
        if not self._sort_keys.met_opaque:
            self._blocks[crc32(order) % len(self._blocks)] += record
            return
        self._sort_keys.met_opaque = False
        self._opaque += record
        if self.stage.buckets > 1:
            self._opaque_keys += record_of(order + pickle.dumps((key, []), 4))

    def _emit_blocks(self) -> None:
        """Opaque keys meet in the first reducer. The others get them without values, to check their own."""
        for number, block in enumerate(self._blocks):
            self._emit_block(_PLAIN_STORE, [number], block)
        self._emit_block(_OPAQUE_STORE, [0], self._opaque)
        self._emit_block(_OPAQUE_STORE, range(1, self.stage.buckets), self._opaque_keys)

    def _emit_block(self, store: int, buckets: Iterable[int], block: bytearray) -> None:
        if block:
            ordered = sort_block(bytes(block), 0)
            block.clear()
            for number in buckets:
                self.context.emit(Bucket(0, store, number).pack(), ordered)


class ScriptReducer(BucketReducer):
    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self._plain = Records(self.stage.memory // 4, context.progress)
        self._opaque = Records(self.stage.memory // 8, context.progress)

    def reduce_bucket(self, bucket: Bucket, blocks: Iterable[bytes]) -> None:
        for block in blocks:
            (self._opaque if bucket.store == _OPAQUE_STORE else self._plain).add_block(block)

    def close(self) -> None:
        part = PartWriter(self.context, self.stage)
        user = UserContext(self.context, part.write)
        with blamed_on(self.stage.name):
            reducer = _classes(self.stage)["Reducer"](user)
            ordered = with_equal_keys_together(self._plain, self._opaque)
            for _, group in groupby(ordered, itemgetter(0)):
                records = (pickle.loads(pickled) for _, pickled in group)
                user.key, first = next(records)
                user.values = chain(first, chain.from_iterable(values for _, values in records))
                part.key_is_missing = user.key is None
                reducer.reduce(user)
                self.context.progress()
            part.key_is_missing = False
            reducer.close()
        part.close()
