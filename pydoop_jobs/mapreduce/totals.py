"""Brings blocks of groups into their final order, in bounded memory."""

from collections.abc import Iterable, Iterator

from fastparse.aggregates import States
from fastparse.records import Merge, sort_block
from pydoop_jobs.mapreduce.spill import Spill
from pydoop_jobs.model.question import Question

_BLOCK = 1 << 18
_WIDEST_MERGE = 64
_FIRST_CANDIDATES, _MOST_CANDIDATES = 1 << 17, 1 << 22  # bytes that are sorted at once


class Totals:
    """Takes sorted blocks, and gives one sorted run in which equal keys have been merged."""

    def __init__(self, states: States, memory: int) -> None:
        self._states, self._memory = states, memory
        self._held: list[bytes] = []
        self._held_bytes = 0
        self._spill: Spill | None = None

    def add(self, block: bytes) -> None:
        self._held.append(block)
        self._held_bytes += len(block)
        if self._held_bytes > self._memory:
            self._set_aside(self._take_held())

    def __iter__(self) -> Iterator[bytes]:
        while self._spill and len(self._spill.places) > _WIDEST_MERGE:
            runs, self._spill = self._spilled_runs(), None
            for first in range(0, len(runs), _WIDEST_MERGE):
                self._set_aside(runs[first : first + _WIDEST_MERGE])
        return Merge([*self._spilled_runs(), *self._take_held()], self._states, _BLOCK)

    def _take_held(self) -> list[Iterable[bytes]]:
        held, self._held, self._held_bytes = self._held, [], 0
        return [[block] for block in held]

    def _spilled_runs(self) -> list[Iterable[bytes]]:
        return [self._spill.blocks(run) for run in self._spill.places] if self._spill else []

    def _set_aside(self, runs: list[Iterable[bytes]]) -> None:
        self._spill = self._spill or Spill()
        run = len(self._spill.places)
        for block in Merge(runs, self._states, _BLOCK):
            self._spill.add(run, block)


class Top:
    """The groups with the largest first figure, ties by key. Each group must be given once, complete."""

    def __init__(self, question: Question, states: States, memory: int) -> None:
        from fastparse.ranking import Ranking

        self._ranking = Ranking(question.top, question.heading.kinds, question.per)
        self._width, self._memory, self._sorted = (
            states.width,
            min(memory // 4, _MOST_CANDIDATES),
            Totals(states, memory // 2),
        )
        self._held, self._room = bytearray(), _FIRST_CANDIDATES

    def add(self, block: bytes) -> None:
        self._held += self._ranking.candidates(block)
        if len(self._held) > self._room:
            self._held[:] = self._best_held()
            self._room = max(self._room, min(3 * len(self._held), self._memory))
            if 2 * len(self._held) > self._room:
                self._sorted.add(bytes(self._held))
                self._held.clear()

    def __iter__(self) -> Iterator[bytes]:
        self._sorted.add(self._best_held())
        self._ranking.restart()
        return filter(None, (self._ranking.best(block, is_final=True) for block in self._sorted))

    def _best_held(self) -> bytes:
        self._ranking.restart()
        return self._ranking.best(sort_block(bytes(self._held), self._width), is_final=False)
