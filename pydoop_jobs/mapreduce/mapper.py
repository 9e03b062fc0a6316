"""The mapper: chunks of whole lines in, blocks of aggregated records out."""

import os
from functools import partial

from pydoop.mapreduce import api

from fastparse.columns import Column
from fastparse.screen import OtherHeaderError
from fastparse.sinks import Printing, Sink
from pydoop_jobs.compiler.scan import Scan
from pydoop_jobs.compiler.stages import Partition, Stage
from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.functions import function_for
from pydoop_jobs.mapreduce.keys import NOTES, PART, REJECTS, Bucket
from pydoop_jobs.model.accounts import SAMPLES_PER_FILE, Accounts, reason_for
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.reading.chunks import Block
from pydoop_jobs.reading.pieces import Position

_ALL = 1 << 40
_LARGEST_TABLE = 16 * MIB
_CACHED_TABLE = 2 * MIB  # pairs repeat close together in a log, so a table that fits the cache finds most


class AccountingMapper(api.Mapper):
    """What all mappers share: they tell the client, and Hadoop's counters, what became of each line."""

    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self.stage: Stage = context.stage
        self.accounts = Accounts()

    def close(self) -> None:
        self.context.emit(NOTES, self.accounts.as_notes())
        for name, lines in self.accounts.counters().items():
            self.context.increment_counter(self.context.get_counter("Lines", name), lines)


class LogMapper(AccountingMapper):
    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self._aggregations = self.stage.aggregations()
        self._tables = [aggregation.new_tables() for aggregation in self._aggregations]
        self._share = self.stage.memory // 8 // max(1, sum(map(len, self._tables)))
        is_extract = self.stage.partition is Partition.NONE and not self.stage.has_classes
        self._encoder = self.stage.encoder() if is_extract else None
        self._file: str | None = None
        self._layout: Layout | None = None
        self._scan: Scan

    def map(self, context: api.Context) -> None:
        position, chunk = context.key, context.value
        if position.file != self._file or position.schema.layout != self._layout:
            self._start_file(position)
        wanted = (
            _ALL if self.stage.keeps_rejects else self.accounts.samples_wanted(position.file, position.offset)
        )
        pause = partial(self._emit_tables, self._share) if self.stage.is_wide else None
        try:
            rejections = self._scan.scanner.scan(chunk, position.offset, wanted, pause)
        except OtherHeaderError as error:
            raise InputError(
                f"{position.file}: the header at byte {error} has its columns in another order. Give the "
                "files that were joined as separate inputs"
            ) from None
        if rejections:
            self._note_rejections(position, chunk, rejections)
        if self._encoder:
            self._emit_part(self._encoder.take())
        self._emit_tables(self._share)

    def close(self) -> None:
        self._end_file()
        if self._encoder:
            self._emit_part(self._encoder.finish())
        self._emit_tables(0)
        super().close()

    def _start_file(self, position: Position) -> None:
        self._end_file()
        layout, body_start, _ = position.schema
        if layout != self._layout:
            self._scan = Scan(self.stage.bind(layout), self._sink, partial(function_for, self.stage))
            self._layout = layout
        self._file, self._scan.scanner.body_start = position.file, body_start

    def _sink(self, question: int, place: int, key: Column, *inputs: Column) -> Sink:
        if self._encoder:
            return Printing(self._encoder.printer, key)
        return self._aggregations[question].sink(self._tables[question], place, key, *inputs)

    def _end_file(self) -> None:
        if self._file is not None:
            self._scan.account_for(self._file, self.accounts)

    def _emit_part(self, text: bytes) -> None:
        if text:
            self.context.emit(PART, text)

    def _emit_tables(self, room: int) -> None:
        """Those that have outgrown it."""
        for question, tables in enumerate(self._tables):
            for store, table in tables.items():
                if table.nbytes > min(room, _CACHED_TABLE if table.holds_pairs else _LARGEST_TABLE):
                    self._emit_table(question, store, table.drain(self.stage.buckets))

    def _emit_table(self, question: int, store: int, blocks: list[bytes]) -> None:
        for bucket, block in enumerate(blocks):
            if block:
                self.context.emit(Bucket(question, store, bucket).pack(), block)

    def _note_rejections(
        self, position: Position, chunk: Block, rejections: list[tuple[int, int, int, str, bytes]]
    ) -> None:
        view, base = memoryview(chunk), position.offset
        found = [
            (at, reason_for(verdict, complaint, value), view[at - base : at - base + length])
            for at, length, verdict, complaint, value in rejections
        ]
        for rejected in found[:SAMPLES_PER_FILE]:
            self.accounts.add_sample(position.file, *rejected)
        if self.stage.keeps_rejects:
            name = os.fsencode(position.file)
            text = b"".join(
                b"%s\t%d\t%s\t%s\n" % (name, at, reason.encode(), line) for at, reason, line in found
            )
            self.context.emit(REJECTS, text)


class RegroupingMapper(api.Mapper):
    """For a stage whose input is the blocks of groups that the one before emitted."""

    def map(self, context: api.Context) -> None:
        context.emit(context.key, context.value)
