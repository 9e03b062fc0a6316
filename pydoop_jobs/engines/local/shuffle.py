"""Holds one mapper's output for the reducers: in memory up to a bound, then combined and on disk."""

from collections.abc import Callable, Iterator
from typing import cast

from pydoop_jobs.engines.protocol import Emit
from pydoop_jobs.mapreduce.spill import Spill

Combine = Callable[[dict[bytes, list[bytes]], Emit], None]

_OVERHEAD = 64  # of a small bytes object in a list
_MOST_TO_PICKLE = 1 << 18


class MapOutput:
    def __init__(self, memory: int, combine: Combine | None) -> None:
        self._memory, self._combine = memory, combine
        self._spill: Spill | None = None
        self._held: dict[bytes, list[bytes]] = {}
        self._held_bytes = 0

    def add(self, key: bytes, value: bytes) -> None:
        self._hold(key, value)
        if self._held_bytes > self._memory:
            if self._combine:
                self._combine(self._take(), self._hold)
            if self._held_bytes > self._memory // 2:
                self.set_aside()

    def set_aside(self) -> None:
        self._spill = self._spill or Spill()
        for key, values in self._take().items():
            for value in values:
                self._spill.add(key, value)

    def __getstate__(self) -> dict[str, object]:
        """It goes to another process as a file, unless it is small."""
        if self._held_bytes > _MOST_TO_PICKLE:
            self.set_aside()
        return vars(self)

    def keys(self) -> set[bytes]:
        return {*self._held, *cast(dict[bytes, object], self._spill.places if self._spill else {})}

    def take_values(self, key: bytes) -> Iterator[bytes]:
        yield from self._held.pop(key, ())
        if self._spill:
            yield from self._spill.blocks(key)

    def _hold(self, key: bytes, value: bytes) -> None:
        self._held.setdefault(key, []).append(value)
        self._held_bytes += len(value) + _OVERHEAD

    def _take(self) -> dict[bytes, list[bytes]]:
        held, self._held, self._held_bytes = self._held, {}, 0
        return held
