"""The combiner and the reducer, which merge the blocks of one bucket at a time."""

from collections.abc import Iterable, Iterator

from pydoop.mapreduce import api

from fastparse.records import sort_block
from fastparse.table import HashTable
from pydoop_jobs.compiler.aggregation import GROUPS
from pydoop_jobs.compiler.stages import Destination, Stage
from pydoop_jobs.mapreduce.keys import PART, Bucket, bucket_of
from pydoop_jobs.mapreduce.spill import Spill
from pydoop_jobs.mapreduce.totals import Top, Totals

_FAN_OUT = 16
_DEEPEST = 8  # what is still together by then is the days of one visit, which no level parts


class BucketReducer(api.Reducer):
    """Passes on what is not a bucket, and gives subclasses a table to merge each bucket in."""

    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self.stage: Stage = context.stage
        self.aggregations = self.stage.aggregations()
        self._kind: tuple[int, int] | None = None
        self._table: HashTable

    def reduce(self, context: api.Context) -> None:
        key = context.key
        if bucket := bucket_of(key):
            self.reduce_bucket(bucket, context.values)
        else:
            for value in context.values:
                context.emit(key, value)

    def reduce_bucket(self, bucket: Bucket, blocks: Iterable[bytes]) -> None:
        raise NotImplementedError

    def table_for(self, bucket: Bucket) -> HashTable:
        if self._kind != (bucket.question, bucket.store):
            self._kind = bucket.question, bucket.store
            self._table = self.aggregations[bucket.question].new_table(bucket.store)
        return self._table


class LogCombiner(BucketReducer, api.Combiner):
    """Drops the pairs, and adds up the groups, that a mapper emitted more than once."""

    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self._bytes_in = context.get_counter("Combiner", "bytes in")
        self._bytes_out = context.get_counter("Combiner", "bytes out")

    def reduce_bucket(self, bucket: Bucket, blocks: Iterable[bytes]) -> None:
        table = self.table_for(bucket)
        for block in blocks:
            self.context.increment_counter(self._bytes_in, len(block))
            table.merge(block)
            if table.nbytes > self.stage.memory // 4:
                self._emit(bucket, table)
        self._emit(bucket, table)

    def _emit(self, bucket: Bucket, table: HashTable) -> None:
        if len(table):
            [block] = table.drain()
            self.context.increment_counter(self._bytes_out, len(block))
            self.context.emit(bucket.pack(), block)


class LogReducer(BucketReducer):
    """Emits sorted blocks of groups, for the client or the next stage to add up, or else the part file.

    Buckets of pairs are disjoint, so their counts for a group simply add up.
    """

    def __init__(self, context: api.Context) -> None:
        super().__init__(context)
        self._limit = self.stage.memory // 8
        self._start_question(0)
        writes_part = self.stage.destination is Destination.PARTS
        self._totals = Totals(self._aggregation.states, self._limit) if writes_part else None

    def reduce_bucket(self, bucket: Bucket, blocks: Iterable[bytes]) -> None:
        if bucket.question != self._number:  # keys arrive sorted
            self._finish_question()
            self._start_question(bucket.question)
        for table in self._merged(blocks, self.table_for(bucket), 1):
            if bucket.store != GROUPS:
                self._aggregation.finish(bucket.store, table, self._counted)
                if self._counted.nbytes > self._limit:
                    self._pass_on_counted()
            elif self._top:
                self._top.add(table.drain()[0])
            else:
                self._pass_on(bucket.number, table.drain()[0])

    def close(self) -> None:
        self._finish_question()
        if self._totals:
            for text in self.stage.encoder().encode(self._totals):
                self.context.emit(PART, text)

    def _start_question(self, number: int) -> None:
        self._number, self._aggregation = number, self.aggregations[number]
        self._counted, question = self._aggregation.new_table(), self.stage.questions[number]
        can_rank = question.top and self.stage.has_whole_groups(question)
        self._top = Top(question, self._aggregation.states, self._limit) if can_rank else None

    def _merged(self, blocks: Iterable[bytes], table: HashTable, level: int) -> Iterator[HashTable]:
        """Yield the table, to be emptied, with each key once. What does not fit is split by hash, on disk."""
        spill: Spill | None = None
        # Each pair may become a group, which has room for the other measures too.
        growth = 8 * (len(self.stage.questions[self._number].measures) - 1) * table.holds_pairs
        for block in blocks:
            table.merge(block)
            self.context.progress()
            if table.nbytes + growth * len(table) > self._limit and len(table) > 1 and level <= _DEEPEST:
                spill = spill or Spill()
                _set_aside(table, spill, level)
        if spill is None:
            yield table
            return
        _set_aside(table, spill, level)
        for part in range(_FAN_OUT):
            yield from self._merged(spill.blocks(part), table, level + 1)

    def _finish_question(self) -> None:
        self._pass_on_counted()
        for block in self._top or ():
            self._pass_on(0, block)

    def _pass_on_counted(self) -> None:
        for number, block in enumerate(self._counted.drain(self.stage.buckets) if len(self._counted) else ()):
            self._pass_on(number, block)

    def _pass_on(self, number: int, block: bytes) -> None:
        if not block:
            return
        block = sort_block(block, self._aggregation.states.width)
        if self._totals:
            self._totals.add(block)
        else:
            self.context.emit(Bucket(self._number, GROUPS, number).pack(), block)


def _set_aside(table: HashTable, spill: Spill, level: int) -> None:
    for part, block in enumerate(table.drain(_FAN_OUT, level)):
        spill.add(part, block)
