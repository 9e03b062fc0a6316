"""Sorts the records of a user's classes so that equal keys are together, in bounded memory.

A record is a key's bytes, which end with KEY_END, and then the pickle of the key and some of its values.
"""

import pickle
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from fastparse.aggregates import States
from fastparse.records import keys_of, record_of, sort_block
from pydoop_jobs.errors import JobError
from pydoop_jobs.mapreduce.equality import KEY_END
from pydoop_jobs.mapreduce.totals import Totals

_PLAIN, _OPAQUE, _ELSEWHERE = b"0", b"1", b"2"  # the last is an opaque key whose values another reducer has
_HASH_DIGITS = 16


class Records:
    def __init__(self, memory: int, progress: Callable[[], None]) -> None:
        self.memory, self.progress, self.is_empty = memory, progress, True
        self._sorted, self._unsorted = Totals(States(), memory), bytearray()

    def add_block(self, block: bytes) -> None:
        self._sorted.add(block)
        self.is_empty = False
        self.progress()

    def add(self, order: bytes, pickled: bytes) -> None:
        self._unsorted += record_of(order + KEY_END + pickled)
        if len(self._unsorted) > self.memory // 8:
            self._sort()

    def __iter__(self) -> Iterator[list[bytes]]:
        """Each key's bytes and pickle, in order. They can be read once."""
        self._sort()
        for block in self._sorted:
            self.progress()
            for record in keys_of(block):
                yield record.split(KEY_END, 1)

    def _sort(self) -> None:
        if self._unsorted:
            self.add_block(sort_block(bytes(self._unsorted), 0))
            self._unsorted.clear()


def with_equal_keys_together(plain: Records, opaque: Records) -> Records:
    """Keys meet by their hash, which holds only within one process, and equal ones take the first's bytes."""
    if opaque.is_empty:
        return plain
    by_hash, together = (Records(opaque.memory, opaque.progress) for _ in range(2))
    for kind, records in ((_PLAIN, plain), (_OPAQUE, opaque)):
        for order, pickled in records:
            key, values = pickle.loads(pickled)
            digits = b"%0*x" % (_HASH_DIGITS, hash(key) % 16**_HASH_DIGITS)
            by_hash.add(digits + (kind if values else _ELSEWHERE) + order, pickled)
    for _, same_hash in groupby(by_hash, lambda record: record[0][:_HASH_DIGITS]):
        firsts: dict[Any, tuple[bytes, bytes, Any]] = {}
        for label, same_label in groupby(same_hash, itemgetter(0)):
            pickles = map(itemgetter(1), same_label)
            key, _ = pickle.loads(pickled := next(pickles))
            kind, order = label[_HASH_DIGITS : _HASH_DIGITS + 1], label[_HASH_DIGITS + 1 :]
            first_kind, order, first = firsts.setdefault(key, (kind, order, key))
            if kind != _ELSEWHERE:
                for each in chain([pickled], pickles):
                    together.add(order, each)
            elif first_kind == _PLAIN:
                both = " and ".join(f"{each!r} ({type(each).__name__})" for each in (first, key))
                raise JobError(
                    f"the keys {both} are equal, but went to different reducers. "
                    "Emit them as one type, or give -D mapreduce.job.reduces=1."
                )
    return together
